"""Takes out of the plots' texts what holds only on the live dashboard."""

import re

_ONLY_LIVE = re.compile(r"\b[Tt]he [A-Z][a-z]+ page\b|\bto swap them\b")
_CAPTION = re.compile(r'(?<=<div class="caption">)[^<]+')
# The semicolon that ends an entity, such as &#39;, parts no clauses.
_CLAUSE_BREAK = re.compile(r"(?<!&#\d\d)(?<!&amp)(?<!&[lg]t)[;:] ")


def for_the_site(text: str) -> str:
    """Cut each sentence short at the first clause that sends the reader to what the site lacks."""
    sentences = []
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", text):
        if (found := _ONLY_LIVE.search(sentence)) is None:
            sentences.append(sentence)
        elif breaks := list(_CLAUSE_BREAK.finditer(sentence, 0, found.start())):
            sentences.append(f"{sentence[: breaks[-1].start()]}.")
    return " ".join(sentences)


def captions_for_the_site(html: str) -> str:
    return _CAPTION.sub(lambda caption: for_the_site(caption[0]), html)
