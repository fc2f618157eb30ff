"""The booking tools, over a few invented hotels. Real models and the simulated agents call the same ones."""

# city: [(name, euros a night, amenities)]
HOTELS = {
    "Lisbon": [
        ("Hotel Azulejo", 96, ["breakfast", "lift"]),
        ("Hotel Miradouro", 184, ["pool", "lift", "pets"]),
    ],
    "Vienna": [("Hotel Kipferl", 88, ["breakfast"]), ("Hotel Ringlinde", 210, ["sauna", "lift", "parking"])],
    "Oslo": [("Hotel Fjordlys", 142, ["sauna", "pets"]), ("Hotel Granskog", 118, ["parking", "lift"])],
    "Krakow": [("Hotel Bursztyn", 54, ["breakfast", "pets"]), ("Hotel Smocza", 121, ["pool", "lift"])],
    "Seville": [
        ("Hotel Naranjal", 79, ["pool"]),
        ("Hotel Abanico Azul", 156, ["breakfast", "lift", "parking"]),
    ],
    "Ghent": [("Hotel Kraanvogel", 104, ["breakfast", "lift"]), ("Hotel Wolmarkt", 92, ["pets"])],
}
NEAREST = {
    "Sintra": "Lisbon",
    "Baden": "Vienna",
    "Drammen": "Oslo",
    "Wieliczka": "Krakow",
    "Carmona": "Seville",
}


def set_filter(city, max_price=None, amenity=None):
    return {"city": city, "max_price": max_price, "amenity": amenity}


def search(city, max_price=None, amenity=None):
    if city in NEAREST:
        hotels = [{"name": name, "price": price} for name, price, _ in HOTELS[NEAREST[city]]]
        return {"fallback": True, "searched": NEAREST[city], "hotels": hotels}
    hotels = [
        {"name": name, "price": price, "amenities": amenities}
        for name, price, amenities in HOTELS.get(city, [])
        if price <= (max_price or price) and amenity in (None, *amenities)
    ]
    return {"fallback": False, "searched": city, "hotels": hotels}


def hotel_details(hotel):
    for city, hotels in HOTELS.items():
        for name, price, amenities in hotels:
            if name == hotel:
                return {"name": name, "city": city, "price": price, "amenities": amenities}
    raise LookupError(f"there is no {hotel}")


def book(hotel, nights):
    return {
        "name": hotel,
        "nights": nights,
        "total": hotel_details(hotel)["price"] * nights,
        "status": "held",
    }
