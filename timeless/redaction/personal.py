"""Chooses stand-ins for personal values: word by word, or by their form."""

import datetime as dt
import functools
import re
from collections.abc import Iterable

from timeless.redaction import documents, forms, fragments, spellings, standins, words
from timeless.redaction.find import Finding
from timeless.redaction.ledger import Ledger
from timeless.redaction.names import Kind
from timeless.redaction.vocabulary import Vocabulary, domains_of
from timeless.redaction.walk.values import Side
from timeless.redaction.words import fold, pour

_MIN_WORD = 4
_MIN_NUMBER = 5
_MAX_NAMES = 6
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_GROUP = re.compile(".{1,4}")  # of a card or an IBAN, as they are written
_DEGREES = re.compile(r"-?\d{1,3}\.\d+")


class Personal:
    def __init__(self, ledger: Ledger, vocabulary: Vocabulary, hosts: Iterable[str], today: dt.date) -> None:
        self._ledger, self._finder, self._vocabulary = ledger, ledger.finder, vocabulary
        self._hosts, self._today = hosts, today
        self._given_numbers: set[str] = set()

    @functools.cached_property
    def _own_domains(self) -> set[str]:
        return {domain for host in self._hosts for domain in domains_of(host)}

    @functools.cached_property
    def _structure(self) -> set[str]:
        return set(words.words(fold(" ".join(self._finder.identifiers))))

    @functools.cached_property
    def _given_digits(self) -> list[str]:
        return [re.sub(r"\D+", "", text) for text in self._finder.given]

    @functools.cached_property
    def _shown(self) -> tuple[set[str], set[str]]:
        """How words begin and end, where the app shows that: `MV`, `ma***l`. The flight keeps it anyway."""
        made = "\0".join(self._finder.made)
        alone = {word for word in words.words(made) if len(word) <= 3 and word.isalpha()}
        initials = {word for word in alone if not word.islower() and fold(word) not in self._finder.given_words}
        starts = {letter for word in initials if word.isupper() for letter in fold(word)}
        starts.update(fold(word) for word in alone if len(word) == 1 and not word.islower())
        starts.update(map(fold, re.findall(r"(?<!\w)\w{1,2}(?=\*|\.\.\.|…|•)", made)))
        return starts, set(map(fold, re.findall(r"(?<=[*•])[^\W\d]{1,2}(?!\w)", made)))

    def says(self, word: str) -> bool:
        return word in self._vocabulary.words or word in self._structure

    def is_own(self, word: str) -> bool:
        """Whether the app may test for this word, or may itself have put it somewhere in this flight."""
        return word in self._vocabulary.constants or (self.says(word) and word in self._finder.loose_words)

    def is_given(self, text: str) -> bool:
        finder = self._finder
        if finder.given_words.issuperset(words.words(fold(text))):
            return True
        return len(text) >= 8 and self._ledger.may_search() and text in finder.given_text

    def add(self, finding: Finding) -> None:
        text = finding.text.strip()
        given = Side.GIVEN in finding.sides
        if finding.kind is Kind.PROSE:
            self._prose(words.trimmed(text), finding)
            return
        if finding.kind is not Kind.MARKED and self._is_the_apps(finding, given):
            return
        if not given and self._ledger.pieces.issuperset(words.words(fold(text))):
            return
        pairs = self._by_form(text, finding.kind, given)
        if pairs is None:
            self._by_word(words.trimmed(text), finding)
            return
        for real, stand_in in pairs:
            self._enter(real, stand_in, finding)
        is_number = standins.bare(text)[-7:] in self._given_numbers
        is_sourced = given or is_number or any(self.is_given(real) for real, _ in pairs)
        if not is_sourced or self._is_only_read_back(finding):
            self._ledger.masks.update(stand_in for real, stand_in in pairs if real in text)

    def _is_only_read_back(self, finding: Finding) -> bool:
        """Whether the app made this card before it was given it, as it does a random id that passes for one."""
        is_read_back = finding.first is not Side.GIVEN and Side.GIVEN in finding.sides
        if not (is_read_back and forms.is_card(finding.text) and self._ledger.may_search()):
            return False
        # A mask would hide a change to a card that came in another layout, or in a field for each group.
        digits, before = standins.bare(finding.text), self._given_digits[: finding.given_before]
        return digits not in "".join(before) and not set(_GROUP.findall(digits)).issubset(before)

    def _prose(self, text: str, finding: Finding) -> None:
        known = self._ledger.table.matches(text)
        covered = {position for start, end, _ in known for position in range(start, end)}
        unknown = [
            (*match.span(), pour(standins.word(word), match[0]))
            for match in words.pattern(text).finditer(text)
            if match.start() not in covered and not (word := fold(match[0])).isdigit() and not self.says(word)
        ]
        if unknown:
            self._enter(text, documents.spliced(text, sorted(known + unknown)), finding)

    def _is_the_apps(self, finding: Finding, given: bool) -> bool:
        text = fold(finding.text.strip())
        if text in self._vocabulary.constants:
            # A person's name or address in the code is more likely a sample than something it tests for.
            return (
                finding.first is not Side.GIVEN
                or not given
                or finding.kind in (Kind.PERSONAL, Kind.TEXT, Kind.COOKIE, Kind.IP)
            )
        is_wording = (finding.guessed or not given) and "@" not in text and not re.search(r"\d{4}", text)
        return is_wording and all(map(self.says, words.words(text))) and (finding.guessed or not self.is_given(text))

    def _enter(self, real: str, stand_in: str, finding: Finding) -> None:
        if real == stand_in:
            return
        self._ledger.note(finding.kind, finding.where)
        if len(real) < 2 or (real.isdigit() and (len(real) < 3 or real in self._finder.quantities) and len(real) < 8):
            self._ledger.placed[real] = stand_in
        else:
            self._ledger.add(real, stand_in)

    def _by_form(self, text: str, kind: Kind, given: bool) -> list[spellings.Pair] | None:
        bare = standins.bare(text)
        if (kind is Kind.BIRTH or _DATE.fullmatch(text)) and (days := spellings.dates_in(text)):
            return self._birth_date(days)
        if kind is Kind.BIRTH and bare.isdecimal() and len(text) <= 2:
            return [(text, str(1 + standins.number(text, 9)).zfill(len(text)))]
        if kind is Kind.PLACE and (degrees := _DEGREES.findall(text)):
            short = [number.rstrip("0") for number in degrees]
            return [(number, standins.coordinate(number)) for number in dict.fromkeys(degrees + short)]
        if kind is Kind.PLACE and re.fullmatch(r"-?\d{1,3}", text):
            return []
        if address := forms.address(text):
            return [(real, standins.ip(real)) for real in dict.fromkeys((text, str(address)))]
        if standins.UUID.fullmatch(text):
            return [(real, standins.uuid(real)) for real in dict.fromkeys((text, bare))]
        if forms.is_card(text) or forms.is_iban(text):
            make = standins.card if bare.isdigit() else standins.iban
            groups = _GROUP.findall(bare)
            layouts = [text, bare, " ".join(groups), "-".join(groups)]
        elif kind is Kind.PHONE and bare.isascii() and bare.isdigit() and 7 <= len(bare) <= 17:
            make, layouts = (
                standins.phone,
                [words.trimmed(text), bare, bare[-10:], bare[-9:], f"{bare[-7:-4]}-{bare[-4:]}"],
            )
        elif kind is Kind.NUMBER and bare.isascii() and re.search(r"\d{4}", bare) and len(bare) <= 34:
            make, layouts = standins.identifier, [words.trimmed(text), bare]
        else:
            return None
        if given:
            self._given_numbers.add(bare[-7:])
        self._ledger.personal_words[bare] = make(bare)
        # The last group is a word of the value itself, and what an app shows of it.
        last = words.words(text)[-1]
        if len(last) == _MIN_WORD < len(bare) and last not in self._finder.quantities and not self.says(last):
            self._ledger.table.add(last, make(bare)[-_MIN_WORD:])
        return [(real, make(real)) for real in dict.fromkeys(layouts)]

    def _birth_date(self, days: list[dt.date]) -> list[spellings.Pair]:
        new = standins.birth_date(days[0], self._today)
        pairs = list(spellings.of_date(days[0], new))
        if len(days) > 1 and new.day <= 12:
            pairs += spellings.of_date(days[1], dt.date(new.year, new.day, new.month))
        return pairs

    def _word(self, word: str) -> str:
        known = self._ledger.personal_words.get(word) or self._ledger.table.get(word)
        if known is not None:
            return fold(known)
        new = fragments.joined(word, self._ledger, self._fresh) or self._fresh(word)
        self._ledger.personal_words[word] = new
        self._ledger.initials.setdefault(word[0], new[0])
        return new

    def _fresh(self, word: str) -> str:
        new = standins.word(word, lambda new: new in self._finder.all_words or self.says(new))
        starts, ends = self._shown
        start = max((size for size in (1, 2) if word[:size] in starts and len(word) >= 2 * size), default=0)
        end = len(word) - max((size for size in (1, 2) if word[-size:] in ends and len(word) > 4), default=0)
        kept = word[:start] + new[start:end] + word[end:]
        return new if kept == word else kept

    def _spread_word(self, written: str, finding: Finding) -> None:
        word = fold(written)
        new = self._word(word)
        if len(word) >= (_MIN_NUMBER if word.isdigit() else _MIN_WORD) and word not in self._finder.quantities:
            self._ledger.table.add(word, new)
            if not written.isascii():
                self._ledger.add_respelt(written, pour(new, written))
        elif finding.kind is Kind.NAME and len(word) > 1 and written.istitle() and not self.says(word):
            # As `Bob` it is a name wherever it stands; as `bob` it may be anything.
            self._ledger.table.add(written, pour(new, written), any_case=False)

    def _domain(self, domain: str, finding: Finding) -> str:
        if fold(domain) in self._own_domains or fold(domain) in self._vocabulary.domains:
            return domain
        name, dot, ending = domain.rpartition(".")
        new = self._ledger.table.get(domain) or pour(standins.word(fold(name)), name) + dot + ending
        self._enter(domain, new, finding)
        return new

    def _stays(self, word: str, kind: Kind) -> bool:
        """Whether a word of a longer value is a cookie's row id, or an initial that the app shows."""
        if kind is Kind.COOKIE:
            return word.isdigit() and (len(word) < _MIN_NUMBER or word in self._finder.quantities)
        return kind in (Kind.NAME, Kind.EMAIL) and len(word) == 1 and word.islower() and word in self._shown[0]

    def _by_word(self, text: str, finding: Finding) -> None:
        ledger, given = self._ledger, Side.GIVEN in finding.sides
        local, at, domain = text.partition("@") if forms.EMAIL.fullmatch(text) else (text, "", "")
        known = [match for match in ledger.table.matches(local) if match[1] - match[0] >= _MIN_WORD]
        edits, kept = list(known), []
        covered = {position for start, end, _ in known for position in range(start, end)}
        for match in words.pattern(local).finditer(local):
            word = fold(match[0])
            if match.start() in covered or (len(word) < len(text) and self._stays(word, finding.kind)):
                continue
            edit = (*match.span(), pour(self._word(word), match[0]))
            unsourced = not (given or word in self._finder.given_words or match[0] in ledger.derived)
            if finding.kind is not Kind.MARKED or len(match[0]) < len(text):
                is_own = self.says(word) if finding.kind is Kind.TEXT else self.is_own(word)
                if is_own or (unsourced and (len(word) < 3 or self.says(word)) and word.isascii()):
                    kept.append(edit)
                    ledger.personal_words.pop(word, None)
                    continue
            edits.append(edit)
            self._spread_word(match[0], finding)
            if unsourced and finding.kind is not Kind.MARKED:
                ledger.masks.add(edit[2])
        new_domain = self._domain(domain, finding) if at else ""
        if at and new_domain != domain and not (given or self.is_given(domain)):
            ledger.masks.add(new_domain)
        # A value of several words never survives whole, although each is the app's own.
        if (
            finding.kind is not Kind.TEXT
            and not edits
            and new_domain == domain
            and (at or len(kept) > 1)
            and (given or finding.kind is Kind.MARKED)
        ):
            edits, kept = kept, []
        if kept and given and finding.kind not in (Kind.TEXT, Kind.COOKIE):
            ledger.kept[finding.where] = None
        new_local = documents.spliced(local, sorted(edits))
        self._enter(text, new_local + at + new_domain, finding)
        if len(new_local) == len(local):
            self._add_parts(local, new_local, bool(at))
            if finding.kind is Kind.NAME:
                self._add_rejoined(local, new_local)

    def _add_rejoined(self, real: str, stand_in: str) -> None:
        """What an app makes of a name whose words don't spread alone: `zoe-ng`, initials without capitals."""
        old, new = real.split(), stand_in.split()
        if not 1 < len(old) == len(new) <= _MAX_NAMES:
            return
        pairs = []
        if any(len(word) < _MIN_WORD for word in words.words(real)):
            pairs += [(sign.join(old), sign.join(new)) for sign in ("-", ".", "_", "")]
            pairs += [(sign.join(old[::-1]), sign.join(new[::-1])) for sign in (" ", "-", ".", "_")]
        initials = "".join(part[0] for part in old)
        if initials.isalpha() and initials.lower() == initials.upper():
            pairs.append((initials, "".join(part[0] for part in new)))
        for spelling, other in pairs:
            if not self.says(fold(spelling)):
                self._ledger.table.add(spelling, other)
                self._ledger.add_respelt(spelling, other)

    def _add_parts(self, real: str, stand_in: str, is_local_part: bool) -> None:
        """What `split` gives: the part before the @, and each name in a script whose words are characters."""
        for match in re.finditer(r"\S+", real):
            part = match[0]
            if len(words.words(part)) > 1 and (len(part) >= _MIN_WORD or not part.isascii()):
                if is_local_part or len(part) < len(real):
                    self._ledger.table.add(part, stand_in[match.start() : match.end()])
