"""What the name of a row or a column says about what it holds."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from hypertab.taxonomy import RANKS, split_lineage
from hypertab.wording import plain_name as key
from hypertab.wording import words_in

Test = Callable[[str], object]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SAMPLE_ID = _words(
    "sampleid sampleids sample samples samplename samplenames samplecode sampleno samplenumber xsampleid "
    "sampleidentifier sampleaccession specimen specimenid runaccession"
)
FEATURE_ID = _words(
    "otuid otuids otu otus xotuid otuname asv asvs asvid zotu zotuid featureid feature features featurename "
    "representativesequence cladename clade pathway genefamily"
)
TAXON_ID = ("taxonomyid", "taxid", "taxonid")
ANY_ID = _words("id ids index name names rownames rowname x unnamed0 identifier") | {""}
LINEAGE = _words(
    "taxonomy tax taxon taxa lineage consensuslineage consensustaxonomy classification "
    "taxonomicclassification"
)
_ID_HEADING = SAMPLE_ID | FEATURE_ID | ANY_ID | LINEAGE
_NUMBERED_THINGS = _words("subject patient participant mouse animal code barcode number run taxid")
RANK_OF_COLUMN = {"domain": 0, "superkingdom": 0} | {
    name: level for level, rank in enumerate(RANKS) for name in (rank, f"rank{level + 1}")
}
# Numbers that describe a feature, and so are no sample.
_FEATURE_DETAIL = _words(
    "ncbitaxid cladetaxid taxid taxonid taxonomyid ncbitaxonomyid confidence consensus size length seqlength "
    "sequencelength identity pident similarity evalue bitscore bootstrap prevalence taxlevel idlineage"
)
_CERTAINTY = _words("conf boot bootstrap score prob probability support identity pident taxid id")
_TOTAL = re.compile(
    r"(?:grand|row|col|column|sub)?(?:totals?|sums?)(?:all|counts?|abundance|result)?"
    r"|tot|mean|average|summe|gesamt|gesamtergebnis|totale|somme|suma|totaal"
)
_OUTCOME = _words(
    "label labels class classes subclass target outcome response y group groups diagnosis disease status "
    "condition phenotype treatment case control category subject patient participant individual donor "
    "mouse animal cage id batch study cohort fold split"
)
_COVARIATE = _words(
    "age bmi sex gender male female weight height ph temperature temp depth reads read readcount library "
    "libsize lib nreads total year years month months week weeks day days date time timepoint visit site "
    "location country region plate run lane replicate rep stage grade score severity smoker smoking diet "
    "antibiotic antibiotics dose dosage latitude longitude lat lon altitude elevation salinity moisture "
    "shannon simpson chao1 richness evenness diversity crp hba1c calprotectin cholesterol diabetes obesity "
    "obese cancer tumor tumour healthy responder asthma ibd crc t2d fobt nugent barcode concentration "
    "survival event type genotype delivery pregnant"
)
METADATA = _OUTCOME | _COVARIATE

_SEQUENCE_FEATURE = re.compile(
    r"(?:z?otu|asv|esv|denovo|phylo|sgb|motu|taxon|taxa|species|genus|feature)[ _.-]?\d+\b.*"
    r"|[ACGTUN]{30,}|(?-i:K\d{5}\b.*|COG\d{4}.*|PF\d{5}.*|EC:\d.*|UniRef\d+_.*|.*PWY.*)"
    r"|New\..*OTU\d+|.*[_ ;:](?:z?otu|asv)[ _]?\d+|(?:z?otu|asv)_?\d+_.*",
    re.IGNORECASE,
)
_HASH = re.compile(r"X?[0-9a-f]{32}")
_TAXON = re.compile(
    r"bacter|coccus|monas|bacill|clostridi|myces|vibrio|spir(?:a|illum)|plasma[ _.][a-z]{5}|archae"
    r"|(?:aceae|ales|ella|ota|virus|phage)(?![a-z])|[ _.]spp?\b|\d.*[ _.]group$"
    r"|^(?:unclassified|uncultured|unassigned|unidentified|unknown|unmapped|unintegrated|ungrouped)"
    r"|^(?:others?|remainder|chloroplast|mitochondria|-1)$|^reads_unmapped$",
    re.IGNORECASE,
)
_LATIN = re.compile(r"\[?[A-Z][a-z]{3,}(?:a|us|um|er|es|is|as|io|ix|ex|ae|ium)\]?(?:[ _.-].*)?")
is_sample = re.compile(r"(?i)(?:s|sample|samp|subject|patient|mouse|[sed]r[rsx]|sam[nde]a?)[ _.-]?\d.*").match
_STATISTIC = re.compile(
    r"(?:total|sum|mean|average|avg|median|max|min|sd|stdev|percent|percentage|prevalence|frequency)"
    r"(?:of|total|reads?|counts?|relative|rel|abundance|frequency|sequences|seqs)*"
)
_TRAITS = "age|bmi|sex|gender|label|class|target|outcome|group|diagnosis|ph"
# Metadata that no sample is named after, as one might be after "control" or "day".
is_trait = re.compile(rf"(?i)(?:{_TRAITS})(?: ?\(.*\))?").fullmatch
_TOKEN = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]+(?![a-z])|[a-z]")
_FILE_ENDINGS = re.compile(
    r"(?:\.(?:gz|bz2|xz|csv|tsv|txt|tab|biom|qz[av]|xlsx?|ods|shared|bracken|rds|rda|rdata|sylphmpa"
    r"|(?:k2?|b)?report2?)|_rel-abundance(?:-threshold-[\d.e-]*\d)?)+$",
    re.IGNORECASE,
)


def file_stem(name: str) -> str:
    return _FILE_ENDINGS.sub("", name) or name


def is_feature_detail(name: str) -> bool:
    """A heading such as "length" or "genus_confidence", which is no sample."""
    if is_numbered(name):
        return False
    words = set(words_in(name))
    of_a_rank = not words.isdisjoint(RANK_OF_COLUMN) and not words.isdisjoint(_CERTAINTY)
    return key(name) in _FEATURE_DETAIL or "confidence" in words or of_a_rank


def is_id_heading(name: str) -> bool:
    return key(name) in _ID_HEADING


def suggests_ids(name: str) -> bool:
    """A heading under which even numbers are IDs."""
    return key(name) in _NUMBERED_THINGS or bool(re.search(r"(?:\b|_|[a-z](?=ID))(?:id|ID|Id)$", name))


def is_lineage(text: str) -> bool:
    return len(split_lineage(text)) > 1


def is_feature_code(name: str) -> bool:
    """A lineage, a sequence or a numbered feature: never the name of a sample or of metadata."""
    return bool(_SEQUENCE_FEATURE.fullmatch(name) or is_lineage(name) or re.match("[dkpcofgst]__", name))


def is_feature(name: str) -> bool:
    return is_feature_code(name) or bool(_HASH.fullmatch(name) or _TAXON.search(name))


def may_be_feature(name: str) -> bool:
    return is_feature(name) or bool(_LATIN.fullmatch(name) and not is_metadata(name))


def is_microbial(name: str) -> bool:
    return may_be_feature(name) and not name.lower().startswith("feature")


def may_be_shared(name: str) -> bool:
    """The name of a taxon, which two features can have, as against an identifier."""
    return may_be_feature(name) and not (_SEQUENCE_FEATURE.fullmatch(name) or _HASH.fullmatch(name))


def is_statistic(name: str) -> bool:
    """A summary of a feature over the samples, such as "Total reads" or "mean_abundance"."""
    return bool(_STATISTIC.fullmatch(key(name)))


def is_numbered(name: str) -> bool:
    return name[-1:].isdigit()


def may_join_codes(name: str) -> bool:
    """Whether a name could be a feature's in a table whose other features have codes."""
    species = _LATIN.fullmatch(name) and re.search("[ _.][a-z]{4}", name)
    coded = species or re.search(r"[;|:]|\d{4}|^\d+$|.{32}", name)
    return is_feature(name) or bool(coded and not is_metadata(name))


@lru_cache(maxsize=2**16)  # a file for each sample repeats its taxa
def is_total(name: str) -> bool:
    return len(name) < 24 and not name[-1:].isdigit() and bool(_TOTAL.fullmatch(key(name)))


def is_metadata(name: str, words: frozenset[str] = METADATA) -> bool:
    tokens = [token.lower() for token in _TOKEN.findall(name)]
    found = key(name) in words or (len(tokens) <= 5 and any(t in words for t in tokens if len(t) > 1))
    return found and ":" not in name and not is_feature(name)


def is_outcome(name: str) -> bool:
    """A label or a grouping, which is no feature even of a plain numeric table."""
    return is_metadata(name, _OUTCOME)


def spread(names: Sequence[str], most: int = 60) -> Sequence[str]:
    """Evenly spaced names, enough to judge them all by."""
    return names[:: len(names) // most + 1]


def share(test: Test, names: Sequence[str]) -> float:
    some = spread(names)
    return sum(bool(test(name)) for name in some) / max(len(some), 1)


def stem(name: str) -> str:
    return re.sub(r"\d+", "#", name)
