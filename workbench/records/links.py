"""What joins scenarios into a cluster. A link is stored as its kind and a name, as in `fixture revenue`."""

FIXTURE = "fixture "
VARIANT_GROUP = "variant group "
CLUSTER = "cluster "
"""Named by an imported file."""

KINDS = (FIXTURE, VARIANT_GROUP, CLUSTER)


def link_name(link: str) -> str:
    for kind in KINDS:
        link = link.removeprefix(kind)
    return link
