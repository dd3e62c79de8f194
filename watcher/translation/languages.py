"""Tells a text's language well enough to spare a request, and to refuse a reply in the wrong one."""

import re
import unicodedata
from collections import Counter
from functools import cache

NAMES = {
    "zh-CN": "Simplified Chinese",
    "zh-TW": "Traditional Chinese",
    "en": "English",
    "ja": "Japanese",
    "ko": "Korean",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "pt": "Portuguese",
    "it": "Italian",
    "nl": "Dutch",
    "pl": "Polish",
    "tr": "Turkish",
    "vi": "Vietnamese",
    "id": "Indonesian",
    "ru": "Russian",
    "uk": "Ukrainian",
    "el": "Greek",
    "ar": "Arabic",
    "he": "Hebrew",
    "hi": "Hindi",
    "th": "Thai",
}

_SCRIPTS = {
    **dict.fromkeys(["en", "de", "fr", "es", "pt", "it", "nl", "pl", "tr", "vi", "id"], "LATIN"),
    **dict.fromkeys(["zh-CN", "zh-TW", "ja"], "CJK"),
    **dict.fromkeys(["ru", "uk"], "CYRILLIC"),
    **{"ko": "HANGUL", "el": "GREEK", "ar": "ARABIC", "he": "HEBREW", "hi": "DEVANAGARI", "th": "THAI"},
}
_WEIGHTS = {"CJK": 3, "HANGUL": 2}  # Latin letters that it takes to say as much
_COMMON_WORDS = {
    language: set(words.split())
    for language, words in {
        "en": "the and of to for with when from that this is are or an a in on by it if as use your all",
        "de": "der die das und oder für mit von zu den dem ein eine einen ist wenn nicht auf aus im in an",
        "fr": "le la les des du de et ou pour avec une un est dans sur quand que qui au aux en l d à",
        "es": "el la los las de del y o para con una un es en cuando que por se al a",
        "pt": "o os a as de do da dos das e ou para com uma um é em quando que por não no na",
        "it": "il lo la gli le di del della dei e o per con una un è in quando che da nel a",
        "nl": "de het een en of voor met van is wanneer niet op uit in te dat naar",
        "pl": "i w z na do lub dla się jest nie gdy oraz od",
        "tr": "ve veya için ile bir bu olarak gibi",
        "vi": "và của cho với các một khi là trong hoặc để",
        "id": "dan atau untuk dengan yang dari di ke ini saat",
        "ru": "и или для с из когда что это не по в на",
        "uk": "і та або для з із коли що це не у в на",
    }.items()
}
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_HAN = re.compile("[\u4e00-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+")


@cache
def canonical(tag: str) -> str:
    """One spelling for each language, so that `zh`, `zh_cn` and `zh-Hans` share their translations."""
    base, *rest = tag.replace("_", "-").lower().split("-")
    if base == "zh":
        is_traditional = "hans" not in rest and {"hant", "tw", "hk", "mo"} & set(rest)
        return "zh-TW" if is_traditional else "zh-CN"
    return "-".join([base, *(part.upper() if len(part) == 2 else part.title() for part in rest)])


def describe(language: str) -> str:
    """For the model."""
    return f"{NAMES.get(_known(language), 'the language with this BCP 47 tag')} ({language})"


def size(text: str) -> int:
    """How much a text says, comparably across scripts."""
    return sum(_scripts(text).values())


def is_written_in(text: str, language: str) -> bool:
    """True only with good evidence: when in doubt, a text is sent."""
    language, scripts = _known(language), _scripts(text)
    if language not in _SCRIPTS:
        return False
    # Technical writing in any script is full of English terms.
    needed = 0.67 if _SCRIPTS[language] == "LATIN" else 0.33
    if scripts[_SCRIPTS[language]] < needed * scripts.total():
        return False
    if _SCRIPTS[language] == "CJK":
        return language in _east_asian(text)
    if language not in _COMMON_WORDS:
        return True
    own, other = _evidence(text, language)
    is_bare_english = language == "en" and own == other and all(map(str.isascii, _WORD.findall(text)))
    is_bare_russian = language == "ru" and own == other and not set("іїєґў") & set(text)
    return own > other or is_bare_english or is_bare_russian


def could_be_in(text: str, language: str) -> bool:
    """False only with good evidence: when in doubt, a reply is kept."""
    language, scripts = _known(language), _scripts(text)
    if language not in _SCRIPTS:
        return True
    needed = 0.5 if _SCRIPTS[language] == "LATIN" else 0.15
    if scripts[_SCRIPTS[language]] < needed * scripts.total():
        return False
    if _SCRIPTS[language] == "CJK":
        is_too_short_to_tell = len(_HAN.findall(text)) < 12 and not _KANA.search(text)
        return is_too_short_to_tell or language in _east_asian(text)
    own, other = _evidence(text, language) if _SCRIPTS[language] == "LATIN" else (0, 0)
    return other < 2 * own + 2


def _known(language: str) -> str:
    return language if language in NAMES else language.partition("-")[0]


def _east_asian(text: str) -> set[str]:
    """Each of the two Chinese scripts has a legacy encoding that lacks the other's characters."""
    han = "".join(_HAN.findall(text))
    if len(_KANA.findall(text)) * 10 > len(han):
        return {"ja"}
    fits = {"zh-CN": len(han.encode("gb2312", "ignore")), "zh-TW": len(han.encode("big5", "ignore"))}
    return {language for language, fit in fits.items() if fit == max(fits.values())}


def _evidence(text: str, language: str) -> tuple[int, int]:
    """How many common words speak for the language, and for its best rival."""
    words = set(_WORD.findall(text.lower()))
    scores = {each: len(words & common) for each, common in _COMMON_WORDS.items()}
    own = scores.pop(language)
    return own, max(score for each, score in scores.items() if _SCRIPTS[each] == _SCRIPTS[language])


def _scripts(text: str) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if script := _script(character):
            sizes[script] += count * _WEIGHTS.get(script, 1)
    return sizes


@cache
def _script(character: str) -> str | None:
    if not character.isalpha():
        return None
    script = unicodedata.name(character, "?").split()[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA")) else script
