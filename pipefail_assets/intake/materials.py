"""One vocabulary for materials, and their generations."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.study.settings import Materials

LINER = "LINER"

# Patterns for a value without its case, accents, spaces and punctuation. These mean the same in
# every language.
_NAMES = {
    "CI": "(gr[ae]y|spun|pit|sand|(un)?lined)*castiron(spun|pit|cast|(un)?lined)*|gr[ae]yiron"
    "|spuniron|fonte(grise)?|(grau)?guss(eisen)?|fundicion(gris)?|hierrofundido",
    "DI": "di[123]|((cement|un)?lined)?ductile((cast)?iron)?((cement|un)?lined)?|fonteductile|"
    "(duktil(e[rs])?|spharo)"
    "(guss(eisen)?)?|(fundicion|hierro)(ductil|nodular)",
    "ST": "(mild|carbon|welded)?steel|acier|stahl|acero",
    "GALV": "galv(steel|iron)?|galvani[sz]ed(steel|iron)?|(acier|fer)galvanise|verzinkterstahl|"
    "stahlverzinkt"
    "|(acero|hierro)galvanizado",
    "AC": "asbestos(cement|concrete)?|transite|eternit|amiante(ciment)?|fibrociment"
    "|(asbest|faser)zement|fibrocemento|(amianto|asbesto)cemento|uralita",
    "CONC": "(reinforced|prestressed)*concrete(cylinder|pressure)*|beton(arme|ametole)?"
    "|(stahl|spann)beton|hormigon(armado)?",
    "PVC": "u?pvcu?|c90[05]|pvcc90[05]|polyvinyl(chloride?)?|polychloruredevinyle|"
    "policlorurodevinilo",
    "PVCO": "pvco|m?opvc|pvcbo|pvc(bi)?orient(e|ed|ado)",
    "PE": "([hml]dpe|hppe|pe([hml]d|[ab]d)?)(50|63|80|100(rc)?)?"
    "|((high|medium|low)density)?pol[yi](eth?|ath)[yi]len[eo]?(hautedensite|(de)?(alta|baja)densidad)?",
    "PP": "pol[yi]prop[yi]len[eo]?",
    "POLYB": "pol[yi]but[yi]len[eo]?|polybuten",
    "GRP": "fib(er|re)glass|glassreinforcedplastic",
    "CU": "copper|cuivre|kupfer|cobre",
    "LEAD": "plomb|blei|plomo",
    LINER: "liner",
}
# Short codes collide: AC is asbestos cement in English and steel in Spanish.
_CODES = {
    "en": {
        "CI": "cas|cip|clci|cicl|si|sci",
        "DI": "dip|cldi|dicl",
        "ST": "stl|ms",
        "GALV": "gi|gs",
        "AC": "acp",
        "CONC": "cpp|pccp|rccp|rcp|con",
        "POLYB": "pb",
        "GRP": "frp|fg",
        "CU": "cop",
    },
    "fr": {
        "CI": "fg",
        "DI": "fd|fgs",
        "ST": "a|aci",
        "GALV": "ag",
        "AC": "amci|fc",
        "CONC": "b|ba|bat|btn",
        "GRP": "prv",
        "LEAD": "pb",
    },
    "de": {
        "CI": "gg|ggl",
        "DI": "ggg(zm|zma)?|dg",
        "ST": "stzm",
        "GALV": "stvz",
        "AC": "az|fz",
        "CONC": "b|sb|stb|spb",
        "GRP": "gfk",
        "LEAD": "pb",
    },
    "es": {
        "CI": "fg",
        "DI": "fd|fn",
        "ST": "ac|a",
        "GALV": "ag|hg",
        "AC": "fc",
        "CONC": "h|ha|hacc",
        "GRP": "prfv",
        "LEAD": "pb",
    },
}
# The first year of each. Geneva laid DI2 until 1993 and DI3 from 1985; a code can say which.
_GENERATIONS = {
    "DI": {"DI1": 0, "DI2": 1981, "DI3": 1994},
    "PE": {"PE63": 0, "PE80": 1978, "PE100": 1991},
}
_GRADES = {"di1": "DI1", "di2": "DI2", "di3": "DI3", "pe[a-z]*(50|63)": "PE63"} | {
    "pe[a-z]*80": "PE80",
    "pe[a-z]*100": "PE100",
}
VOCABULARY = tuple(_NAMES)


def known_material(code: str, language: str) -> str | None:
    named = re.sub(r"(?<=\w{3})\s*\([A-Za-z]+\)$", "", code)  # such as Cast Iron (CI)
    word = re.sub("(?<=...)pipe$", "", plain_word(named))
    for patterns in (_CODES[language], _NAMES):
        for material, pattern in patterns.items():
            if re.fullmatch(pattern, word):
                return material
    return word.upper() if word.upper() in _NAMES else None


def read_materials(codes: pd.Series, language: str, own: Materials) -> pd.DataFrame:
    """The `material` of each code, and its `stated_generation` if the code names one."""
    mapped = {plain_word(code): meaning for code, meaning in own.codes.items()}
    of_generation = {
        plain_word(name): (material, name)
        for material, starts in _generations(own).items()
        for name in starts
    }

    def read(code: str) -> tuple[str, str | None]:
        # The user's own mapping speaks the vocabulary, whatever the file's language.
        meaning = mapped.get(plain_word(code))
        word = plain_word(meaning or code)
        if word in of_generation:
            return of_generation[word]
        material = known_material(meaning, "en") if meaning else known_material(code, language)
        if material is None:
            return (meaning or code).upper().rstrip(".") or code, None
        grades = (name for pattern, name in _GRADES.items() if re.search(pattern, word))
        return material, next((g for g in grades if plain_word(g) in of_generation), None)

    distinct = codes.dropna().unique().tolist()
    table = pd.DataFrame(map(read, distinct), distinct, ["material", "stated_generation"], "str")
    return table.reindex(codes).set_axis(codes.index)


def generations(pipes: pd.DataFrame, own: Materials) -> pd.Series:
    """From `material` and `install_year`, unless there is a `stated_generation`."""
    result = pipes["stated_generation"].astype("str")
    for material, starts in _generations(own).items():
        rows = (pipes["material"] == material) & pipes["install_year"].notna() & result.isna()
        names = sorted(starts, key=starts.__getitem__)
        if names and rows.any():
            later = [starts[name] for name in names[1:]]
            places = np.searchsorted(later, pipes["install_year"][rows], "right")
            result.loc[rows] = np.array(names)[places]
    return result


def _generations(own: Materials) -> Mapping[str, Mapping[str, int]]:
    named = {known_material(m, "en") or m.upper(): g for m, g in own.generations.items()}
    return _GENERATIONS | named
