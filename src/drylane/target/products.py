"""Which chip is in a product. The best known come first; the lists are not complete."""

PRODUCTS = {
    "gfx600": "HD 7970, HD 7950, R9 280X",
    "gfx601": "HD 7870, HD 7850, HD 7770",
    "gfx701": "R9 290X, R9 290, FirePro W9100",
    "gfx702": "R9 390X, R9 390",
    "gfx704": "HD 7790, R7 260X",
    "gfx802": "R9 380, R9 285",
    "gfx803": "RX 580, RX 590, RX 570, RX 480, RX 470, RX 460, R9 Fury X, R9 Nano, MI8, MI6",
    "gfx805": "FirePro S7150, FirePro W7100",
    "gfx900": "MI25, RX Vega 64, RX Vega 56",
    "gfx902": "Ryzen 5 2400G, Ryzen 3 2200G",
    "gfx906": "MI50, MI60, Radeon VII",
    "gfx908": "MI100",
    "gfx90a": "MI250X, MI250, MI210",
    "gfx90c": "Ryzen 7 5700G, Ryzen 5 5600G, Ryzen 7 4700G",
    "gfx942": "MI300X, MI300A, MI325X, MI308X, MI300",
    "gfx950": "MI355X, MI350X",
    "gfx1010": "RX 5700 XT, RX 5700, RX 5600 XT",
    "gfx1011": "Pro V520, Pro 5600M",
    "gfx1012": "RX 5500 XT, RX 5500, Pro W5500",
    "gfx1013": "BC-250",
    "gfx1030": "RX 6900 XT, RX 6950 XT, RX 6800 XT, RX 6800, Pro W6800, Pro V620",
    "gfx1031": "RX 6700 XT, RX 6750 XT, RX 6700",
    "gfx1032": "RX 6600 XT, RX 6650 XT, RX 6600, Pro W6600",
    "gfx1033": "Steam Deck",
    "gfx1034": "RX 6500 XT, RX 6400",
    "gfx1035": "Radeon 680M, Radeon 660M",
    "gfx1100": "RX 7900 XTX, RX 7900 XT, RX 7900 GRE, Pro W7900, Pro W7800",
    "gfx1101": "RX 7800 XT, RX 7700 XT, Pro W7700, Pro V710",
    "gfx1102": "RX 7600, RX 7600 XT, Pro W7600, Pro W7500",
    "gfx1103": "Radeon 780M, Radeon 760M, Radeon 740M",
    "gfx1150": "Radeon 890M, Radeon 880M",
    "gfx1151": "Radeon 8060S, Radeon 8050S, Ryzen AI Max+ 395",
    "gfx1152": "Radeon 860M",
    "gfx1200": "RX 9060 XT, RX 9060",
    "gfx1201": "RX 9070 XT, RX 9070, RX 9070 GRE, AI Pro R9700",
}


def products_of(chip_name: str) -> tuple[str, ...]:
    return tuple(PRODUCTS[chip_name].split(", ")) if chip_name in PRODUCTS else ()


def normalized(product: str) -> str:
    """`product` without what people write in many ways: case, spacing and brand names."""
    key = "".join(filter(str.isalnum, product.lower()))
    for brand in ("amd", "radeon", "instinct", "rx", "graphics", "aipro", "pro"):
        key = key.replace(brand, "")
    return key
