"""Phrases that mark a cause, a pitfall, a decision, a correction, an assignment or a state.

The patterns read simplified text, and the first that matches wins. Each is compiled and run only
for a sentence that holds one of its trigger words.
"""

import re
from typing import NamedTuple

from ..tables import LazyPattern, lazy, word_set
from ._notes import Category


class Cue(NamedTuple):
    """A pattern, and the words of which a sentence needs one before it can match."""

    category: Category
    triggers: frozenset[str]
    pattern: LazyPattern


def _cue(category: Category, triggers: str, pattern: str) -> Cue:
    """In `pattern` a space is a space, and line breaks with their indentation are ignored."""
    return Cue(category, word_set(triggers), lazy(re.sub(r"\n *", "", pattern)))


_WE = r"\b(?:i|we) (?:have |am |are )?(?:also |now |still |\w+ly )?"
_BE = r"\b(?:is|are|was|were) "
_SAID = r"(?:said|told|stated|reported|claimed|thought|assumed|mentioned|quoted)"
_FAULT = r"(?:issue|problem|bug|cause|culprit|reason|error|failure|crash)s?"
_FAILING = rf"""^(?=.*\b(?:{_FAULT}\b|fail|crash|br[eo]a?k|hang|missing|wrong|happen|occur|mismatch
    |[45]0\d\b|timed out|(?:did|could) not|{_BE}(?:not \w+ing|being)))"""
_DUE = r"""\b(?:tomorrow|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day|eod|end of|by noon
    |(?:next|this) (?:week|sprint|month|afternoon|evening)|(?:by|before) (?:the )?\d
    |once the|(?:by|on|before) (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d)"""
_PLACE = r"""(?:\bport|\bpid\b|\bgpu|localhost|://|\d\.\d+\.\d|:\d\d|\b[a-z]+-?\d+\b|\bon \d
    |\w\.(?:com|io|dev|net|org|internal|local)\b|\b(?:at|on|in|under|as) _|staging|\bprod)"""
_RUNNING = r"""(?:running|listening|serving|live|up(?! to)|online|offline|reachable|hosted|served
    |deployed|healthy|down(?! to)|accessible|mounted|exposed|available at)\b"""

ADMISSION = _cue(
    "correction",
    """correction correct wrong mistaken mistake bad incorrect off too right backwards misspoke
    misread misremembered miscounted mixed scratch disregard corrected said told stated reported
    claimed thought assumed mentioned quoted""",
    rf"""^(?!error )(?:\w+ ){{0,3}}correction(?: (?:to|on) [^:]{{1,50}})?(?: ?[:,—–]| -) ?\S
    |\b(?:to|me) correct (?:my|what|something)|\bmy (?:mistake|bad)\b|\bi stand corrected
    |\bi (?:was|(?:got|had|gave) (?:\w+ ){{1,4}}?) ?(?:wrong|mistaken|incorrect|backwards)\b
    |\b(?:my|earlier|previous|i gave)\b.{{0,50}}{_BE}(?:wrong|incorrect|off|too (?:low|high))\b
    |\bthat {_BE}(?:wrong|incorrect|not right)|(?<!from )\bscratch that|\bdisregard (?:my|what)
    |\bi (?:mis(?!sed)\w+|mixed|(?:incorrectly|mistakenly) {_SAID})|^earlier,? i {_SAID}
    |\bi (?:\w+ly )?{_SAID}\b.*(?:\b(?:but|however|actually)\b|[;—])|\bnot\b.*\bi {_SAID}""",
)

# These announce themselves, so they hold even in a sentence with an "if" or a "should".
EXPLICIT = (
    ADMISSION,
    _cue(
        "assignment",
        "todo fixme action follow-up reminder owner blocked do",
        r"""(?:^|[,;:—–-] )(?:todo|fixme|action item|follow-up|reminder|owner|blocked|to do)
        (?: (?:for|on) [\w@ ]{1,20}| \([^)]{1,20}\))?(?::| [—–-]) \S|^todo (?!list)\w""",
    ),
    _cue(
        "decision",
        "decision agreed call choice settled",
        r"^(?:\w+ ){0,2}(?:decision(?: made)?|agreed|final \w+|is settled)(?:[:,]| [—–-]) \S+ \S",
    ),
)

# These hold in a sentence that has no plan, instruction or doubt anywhere in it.
EXPLAINING = (
    _cue(
        "root_cause",
        "issue issues problem bug cause culprit reason error failure crash key trick fix what",
        rf"""(?:(?<!where )(?<!what )\b(?:the|your|our) |^)(?:[\w-]+ ){{0,2}}(?:{_FAULT}|key|trick)
        (?: here| now| (?:with|in|of|for)(?: \S+){{1,5}}?)? (?:is|was|were)
        (?: that\b| because\b| (?:clear|in|with|on)\b.*(?:: |—| - |where|which)|:)
        |(?:^|[,:—-] )the (?:\w+ )?(?:issue|problem|bug|cause|culprit) {_BE}
        (?!not|now|still|in |with |on |about|\w+ed\b|\w+ly\b|\w+\W*$)
        |^the (?:key|trick|fix) was to|^what (?:happened|went wrong) (?:is|was)
        |\b(?:found|see|identified) the (?:\w+ )?{_FAULT} ?[:—–-] ?\w""",
    ),
    _cue(
        "root_cause",
        "because due caused causing causes why stems comes came since broke prevented preventing",
        rf"""{_FAILING}(?!(?:i|we) (?!was|were)|.*\b(?:fix|solution|works|passed|success)).*
        \b(?:because|due to|(?:stems|comes|came) from|(?<=ing )since the|(?<!root )causes
        |(?:which|this|that) (?:is|explains) why)\b
        |\bcaused\b|(?:, |{_BE})(?:causing|preventing)\b|\b(?:which|this) (?:broke|prevented)
        |^this {_BE}because""",
    ),
    _cue(
        "root_cause",
        "was were previously",
        r"""^(?!i |you |we ).*(?<!that) (?:(?:was|were) (?!\w+ed\b|an? )|previously ).*
        , (?:so (?!i |we |you |now |it is)|which (?:made|makes|meant)|making)|^(?!i |you |we |no )
        (?:(?!that|which)\S+ ){1,9}(?:was|were) (?:missing\b|not being
        |(?:still |only |not )?(?!going)\w+ing\b.*\b(?:instead of|but|so|which)\b)""",
    ),
    _cue(
        "root_cause",
        "so indicates means shows see found bug",
        r"""(?:\b(?:error|logs?|output) (?:indicates|means|shows)|^i (?:can see|see|found) that)
         .*\b(?:not|no|missing|wrong|incorrect|instead of)\b|^this is an? .{0,30}bug ?[:—-]
        |^(?!.*\b(?:now|i|you|will|longer)\b|\w+ed ).*(?<!, )\b(?:not?|never|missing)\b.*, so .*
        \b(?:not|cannot|never|fail\w*)\b""",
    ),
    _cue(
        "pitfall",
        "note important warning careful aware mind heads beware catch",
        r"""^(?:important |one |be |keep in |the )?(?:note|important|warning|careful|aware|mind
        |heads up|beware|catch)(?::| that| is that| [—–-]) (?!i |we |you |never|this is).*
        \b(?:not|cannot|only|never|must|requires?|(?:over|re)writes?|deletes?|breaks?|fails?
        |expires?|ignores?)\b""",
    ),
    _cue(
        "pitfall",
        "support supported allow silently only must requires expects work never not",
        r"""\w (?:does|do|will) not (?:support|allow|work (?:with|in|on|without))\b
        |not supported (?:by|in|on)|\w silently (?:\w+s|ignored|dropped)\b
        |\w only (?:works?|supports?|accepts?) \w|\bmust\b.*\b(?:otherwise|or else|or it)\b
        |\w (?:requires|must|expects) .*, not (?!just|only)
        |^(?:never|do not) (?!worry|forget)\w+ .*(?:because|, or|[,:;—] ?it)\b""",
    ),
)

# These hold in the part of a sentence that comes before any supposition or advice.
STATING = (
    _cue(
        "correction",
        "actually turns turned sorry apologies oops closer second right catch clarify wait after",
        rf"""^(?:(?:oh|ah|no|sorry)\W+)*actually,? (?!i |we |you |let |that is a|yes|no\b|\w+ing )
        (?:\S+ ){{1,8}}?(?:are|were|\w+s) (?!a (?:good|great)|quite)|^wait\W+no\W+\w
        |\b(?:actually|sorry|apologies|oops|on (?:closer|second)|you are right|good catch
        |to clarify)\b
        (?!.*\bi (?:cannot|do not|am not)).*(?:, not (?!just|only)|\bnot .{{1,40}}[,;—] it )
        |^(?!after |once ).*{_BE}actually (?:(?:on|in|at|running|called)\b|_|\d)
        |\bnot .*after all\b
        |(?:^|\bit )turn(?:s|ed) out\b(?! (?:great|well|fine|to be))""",
    ),
    _cue(
        "decision",
        """decided agreed chose chosen opted settled picked went going go sticking stick staying
        stay standardized standardizing standardising committed ruled keeping adopted adopting
        deferring deferred postponed planned scope stays using signed dropping
        moving switching kept left used""",
        rf"""\b(?:decided|agreed|opted) (?:to|on|that|against|for|not|we)\b|\bsettled on|\bruled out
        |(?:^|{_WE}|team )(?:decided|chose|agreed|adopted|picked(?! up)|committed to \w+ing
        |(?:went|going|sticking|staying) with|standardi[sz]\w+ on)\b|\bsigned off on
        |\bwe are (?:keeping|staying|adopting|dropping|deferring|not going to
        |(?:moving|switching) (?:\w+ ){{0,3}}to)\b|{_WE}going to (?:keep|stick|go with)\b
        |\b(?:will|let us) (?:go|stick|stay) with\b|(?:{_BE}|been )(?:deferred|postponed|out of sc
        |planned for)|\bstays (?:on|with|in) .*for now|\bwe are using .*, not\b
        |^(?:{_WE})?(?:\w+ly )?(?:kept|left|used) .*\b(?:because|since|instead of|rather than)
        |\b(?:intentionally|deliberately) (?:left|kept)""",
    ),
    _cue("decision", "it", r"^(?:\w+, )?[\w.-]+ it is$"),
    _cue(
        "decision",
        "plan decision consensus choice will forward now",
        r"""(?:^|\b(?:the|our) )(?:plan|decision|consensus|final choice) (?:is|was) (?:to|th)
        |\bwe (?:\w+ed .{1,30} and )?will (?:use(?!.* to [a-z])|keep(?! \w+ing| you| an eye)|adopt
        |drop|switch|skip|defer|not (?!know|need|be)\w+)\b
        |^(?:going forward|from now on),? (?!you|i )
        |\bwe will\b.*\b(?:going forward|from now on)""",
    ),
    _cue(
        "assignment",
        """waiting awaiting blocked pending hold until assigned delegated handed asked owns due
        responsible taking taken handling working please need needs owe""",
        rf"""(?:^|[,;:—–-] |\b(?:am|are|is|still) )(?:waiting (?:on|for)|awaiting|on hold
        |blocked (?:on|until))|\b(?:is|are) (?:still )?(?:pending(?! until)|due(?! to))\b
        |\bcannot \w+ until\b|(?:^|{_WE}|been )(?:assigned|delegated|handed|asked(?! you)) .*\bto\b
        |^(?!it |this |that |which )[@\w-]+(?: team)? (?:owns|has taken over
        |is (?:working on|taking|handling|responsible for|assigned to))\b|^@\w+,? please
        |\bstill needs? (?:to|an?|your|\w+ing)\b|\bi owe you (?!an apology)""",
    ),
    _cue(
        "assignment",
        "will going need needs remember",
        rf"(?<!it )(?<!this )\b(?:will|(?:going|needs?|remember) to) (?!be )\w.*{_DUE}",
    ),
    _cue(
        "infrastructure",
        """running listening serving live up online offline reachable hosted served deployed healthy
        down accessible mounted exposed available runs listens starts now port lives""",
        rf"""\b(?:(?:is|are) (?:now|back|currently)|^(?:\S+ ){{0,3}}(?:now|back)) {_RUNNING}
        |\b(?:is|are) {_RUNNING}(?: again| now| and (?:running|healthy)|.*{_PLACE})|\bis live$
        |(?:\b(?:runs|listens|starts|is) on|:| -) port \d|\blives (?:at|in) _
        |(?:^|: | - )(?:listening|running|available) (?:on|at) .*{_PLACE}
        |\bnow (?:runs? (?:on|in|as|at)|listens?|lives?|points?|resolves?|routes?|proxies
        |has \w+ (?:nodes|replicas|workers))\b|\b(?:runs|listens|lives|points) .*\bnow$""",
    ),
    _cue(
        "config_change",
        "now → -> until",
        r"""\b(?:is|are) now (?:set|on$|off|at |_|\d|true|false|limited|capped|required)
        |\bnow (?:defaults?|uses?|keeps?|requires?|expires?|times? out|retries)\b
        |\b(?:is|are) (?:on|off|\d\S*)(?: \w+){0,3} now\b|\b(?:is|are) (?:muted|paused) until
        |^(?!.*→.*→)[^:]{1,40}(?::| from)? \S*[\d_]\S*(?: \w+)? (?:→|->) \S*[\d_]""",
    ),
    _cue(
        "state_change",
        "now gone longer complete done yet",
        r"""^(?!.*\b(?:you|i|ready|perfect\w*|fully|easier|better|more|clear\w*|we will
        |correctly)\b)
        (?:(?:.*\w )?(?<!for )now (?:\w+ly )?(?!works|pass|is |has been|recommends)\w+s\b
        |.*(?:\w{3}s| will) now (?!work|pass|are|that|to|in|on|and|with|for)[a-z]+ \w
        |.*\b(?:(?:is|are) now (?!fixed|resolved|working)
        (?:\w+(?:ed|ing)|in|on|public|an? .*_)
        |no longer (?!needed)\w+|(?:is|are) not (?:yet \w+ed|\w+ed yet)
        |(?<!errors )(?<!error )(?:is|are) gone
        |(?:migration|import|upgrade|backup|rollout|phase \d) is (?:complete|done))\b)""",
    ),
)
