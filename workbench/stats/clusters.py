"""Union-find over the links that scenarios share."""

from collections.abc import Iterable, Mapping


def find_clusters(links: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Join scenarios that share a link, transitively. The clusters and their members come sorted."""
    parent = {name: name for name in links}

    def root(name: str) -> str:
        while parent[name] != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    first_holder: dict[str, str] = {}
    for name, held in links.items():
        for link in held:
            holder = first_holder.setdefault(link, name)
            parent[root(name)] = root(holder)
    clusters: dict[str, list[str]] = {}
    for name in sorted(links):
        clusters.setdefault(root(name), []).append(name)
    return list(clusters.values())
