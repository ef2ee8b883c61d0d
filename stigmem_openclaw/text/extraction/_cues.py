"""Phrases that mark a cause, a pitfall, a decision, a correction, an assignment or a state.

The patterns read simplified text. Each has literal triggers, and is compiled and run only for a
sentence that holds one of them.
"""

import re

import attrs

from ..tables import LazyPattern, lazy, word_set
from ._notes import Category


@attrs.frozen
class Cue:
    """A pattern, and the words of which a sentence needs one before it can match."""

    category: Category
    triggers: frozenset[str]
    pattern: LazyPattern
    is_explicit: bool


def _cue(category: Category, triggers: str, pattern: str, *, explicit: bool = False) -> Cue:
    """In `pattern` a space is a space, and line breaks with their indentation are ignored."""
    return Cue(category, word_set(triggers), lazy(re.sub(r"\n *", "", pattern)), explicit)


_START = r"(?:^|[,;:—–-] ?|\b(?:and|but|so) )"
_WE = r"(?:i|we)"
_OFTEN = r"(?:(?:also|now|still|just|then|therefore|all|both|finally|definitely|officially) )?"
_OWNER = r"(?!(?:you|it|this|that|they|there|which|what|i|we)\b)[@\w-]+"
_DUE = (
    r"\b(?:tomorrow|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day|eod|eow|end of"
    r"|(?:next|this) (?:week|sprint|month|afternoon|evening|weekend|morning|quarter)"
    r"|by (?:the )?\d|by noon|in the morning|once (?!you|more|again|th?[ia]|it)\w+|as soon as"
    r"|(?:by|on|before) (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d)"
)
_PLACE = (
    r"(?:\bport|\bpid\b|\bgpu|localhost|https?://|\d\.\d+\.\d|:\d{2,5}\b|\b[a-z]+-?\d+[a-z]?\b"
    r"|\w\.(?:com|io|dev|net|org|internal|local|app|lan)\b|\b(?:at|on|in|behind|under|as) _"
    r"|\b(?:staging|production|prod)\b)"
)
_RUNNING = (
    r"(?:running|listening|serving|live|up(?! to)|online|offline|reachable|hosted|served|bound"
    r"|deployed|healthy|down(?! to)|accessible|mounted|exposed|pointing|routed|proxied)"
)
_FAULTS = "issue problem bug cause culprit reason error failure crash"
_FAULT = rf"(?:{_FAULTS.replace(' ', '|')})s?"
_FAILING = (
    rf"(?=.*\b(?:{_FAULT}|fail\w*|crash\w*|br[eo]a?k\w*|hang\w*|hung|missing|wrong|happen\w*"
    r"|occur\w*|mismatch\w*|[45]0\d|timed out|warnings?|(?:was|were|did|is|are) not (?:being|\w+ing)"
    r"|(?:did|could) not|(?:is|are|was|were) being)\b)"
)

# Explicit cues announce themselves, so they hold even in a sentence with an "if" or a "should".
CUES = (
    _cue(
        "correction",
        "correction corrections erratum correct",
        r"""^(?!error )(?:\w+ ){0,3}(?:correction|erratum)(?: (?:to|on|from|about) [^:]{1,50})?
        (?: ?[:,—–]| -) ?\S
        |\b(?:to|me|must|should|i) correct (?:my|what|something|an? earlier
        |the (?:record|earlier))""",
        explicit=True,
    ),
    _cue(
        "correction",
        """wrong mistaken mistake error bad incorrect incorrectly mistakenly wrongly off inaccurate
        backwards too right outdated should""",
        r"""\bi (?:was|got (?:\w+ ){1,4}?|had (?:\w+ ){1,4}?) ?
        (?:wrong|mistaken|incorrect|backwards)\b
        |\bmy (?:mistake|bad|error)\b(?! (?:message|handl|log))
        |\bi (?:incorrectly|mistakenly|wrongly) (?:said|told|stated|reported|claimed|assumed)
        |\bi should have (?:said|been clearer)|\bi made an? (?:mistake|error)[^.]*[:;—]
        |\bi (?:\w+ ){1,3}the wrong\b
        |\b(?:my|earlier|previous|i (?:gave|said|quoted|told))\b.{0,50}
        \b(?:was|were|is) (?:wrong|incorrect|off|mistaken|inaccurate|outdated|too (?:low|high))\b
        |\bthat (?:was|is) (?:wrong|incorrect|not (?:quite )?right)""",
        explicit=True,
    ),
    _cue(
        "correction",
        """misspoke misread misremembered misstated miscounted misunderstood misreported
        miscalculated misidentified misquoted mixed confused scratch strike disregard ignore retract
        corrected contrary back meant""",
        r"""\bi (?:had |have )?
        (?:mis\w+(?<!missed)|mixed|confused|retract|stand corrected
        |(?:need to |must )?(?:take|walk) (?:that|it) back|meant)\b
        |(?<!from )\b(?:scratch|strike) that|\b(?:disregard|ignore) (?:my|what i)
        |\bcontrary to (?:what i|my)""",
        explicit=True,
    ),
    _cue(
        "correction",
        "said told stated reported claimed thought assumed mentioned quoted wrote",
        r"""\bi (?:had |previously |earlier |originally |initially )?
        (?:said|told you|stated|reported|claimed
        |thought|assumed|mentioned|quoted)\b.*(?:\b(?:but|however|actually|in fact|really)\b|[;—])
        |^(?:earlier,? i|i (?:previously|earlier)) (?:said|told|stated|reported|claimed)
        |\bnot\b.{1,60}\b(?:as|like) i (?:\w+ )?
        (?:said|told|stated|reported|claimed|thought|assumed|mentioned|wrote)
        |\bnot\b.{1,50}\bi (?:\w+ )?(?:said|mentioned|quoted|reported) (?:earlier|before)""",
        explicit=True,
    ),
    _cue(
        "root_cause",
        f"{_FAULTS} issues problems errors key trick",
        rf"""(?:(?<!where )(?<!what )\b(?:the|your|our)|^)(?: ?[\w-]+){{0,2}}? ?\b(?:{_FAULT}|key|trick)
        (?: here| now| (?:with|in|of|for)(?: \S+){{1,5}}?)? (?:is|was|were)(?: actually| simply| just)?
        (?: that\b| because\b| clear(?::| [—–-]) | (?:in|with|on) .*(?:: |—| - |where|which)\b|:)
        |(?:^|[,:—-] )(?:the|your) (?:\w+ )?(?:issue|problem|bug|cause|culprit) (?:is|was)
         (?!not|now|still|in |with |on |about|\w+ed\b|\w+ly\b|\w+\W*$)
        |^the (?:key|trick) was to|\b(?:found|see|identified) the (?:\w+ )?{_FAULT}(?::| [—–-]|—) ?\w""",
    ),
    _cue(
        "root_cause",
        "because due caused causing causes why stems stemmed broke prevented preventing led",
        rf"""^{_FAILING}(?!(?:i|we) (?!was|were)|.*\b(?:fix|solution|works|passed|success)).*
        \b(?:because|due to|stem(?:s|med) from|causes)\b
        |\bcaused\b|(?:,|\b(?:is|was|are|were)) (?:causing|preventing)\b
        |\b(?:which|this) (?:broke|prevented|led to)
        |^{_FAILING}.*\b(?:which|this|that) (?:is|was|explains) why|^this (?:is|was) because""",
    ),
    _cue(
        "root_cause",
        "was were",
        r"""^(?!i |you |we |no )(?:(?!that|which)\S+ ){1,9}(?:was|were) (?:missing\b|not being
        |(?:still |only |being |not )?(?!going)\w+(?:ing|(?<=being \w\w\w\w)\w*ed)\b.*
        \b(?:instead of|but|so|which)\b)""",
    ),
    _cue(
        "pitfall",
        "note important warning careful aware mind heads beware catch",
        r"""^(?:\w+ )?(?:note|important|warning|careful|aware|in mind|heads[ -]up|beware|catch)
        (?::| that| [—–-]|,) (?!i |we |you |this is).*
        \b(?:not|cannot|only|never|must|requires?|overwrites?|rewrites?|deletes?|breaks?|fails?|ignores?)\b""",
    ),
    _cue(
        "pitfall",
        "support supported allow silently only otherwise requires must work never used",
        r"""\w (?:does|do) not (?:\w+ly )?(?:support|allow) |\b(?:is|are) not supported (?:by|in|on)
        |\w silently (?:\w+s|ignored|dropped)\b|\w only (?:works?|supports?|accepts?) \w
        |\bmust\b.*\b(?:otherwise|or else|or it|or the \w+ (?:will|fails))\b|\w requires .*, not \w
        |\w (?:will|does) not work (?:with|in|on|without)\b|\w cannot be used (?:with|in)
        |^never \w+ .*(?:\b(?:because|or|it)\b|[:;—])""",
    ),
    _cue(
        "correction",
        """actually turns turned fact sorry apologies oops closer right catch checked second
        clarify wait after""",
        r"""^(?:(?:oh|ah|wait|no|hmm|sorry|oops)\W+)*actually\b,? (?!i |we |you |let |that is a|yes
        |no\b|\w+ing )
        (?:\S+ ){1,8}?(?:is|are|was|were|has|does|\w+s) (?!a (?:good|great|common)|quite|pretty)
        |\b(?:actually|in fact|sorry|apologies|oops|on (?:closer|second) \w+|you are right
        |good catch|double-checked|to clarify)\b
        (?!.*\bi (?:cannot|do not|am not|could not)).*(?:, not (?!just|only)|\bnot .{1,40}(?:[,;—] it| but) )
        |^wait\W+no\W+\w|\bnot .{1,60}after all\b
        |\b(?:is|are|was|were) actually (?:(?:on|in|at|running|located|called|named|\w+day)\b|_|\d)
        |^it is actually (?!an? |not|quite|pretty|very|really|fairly|\w+er\b)\S+(?: \S+)?$
        |(?:^|\bit )turn(?:s|ed) out\b(?! (?:great|well|fine|to be))""",
    ),
    _cue(
        "assignment",
        "todo to-do fixme action follow-up followup reminder owner pending remaining "
        "blocked outstanding open still assigned blocker do",
        rf"""{_START}(?:to-?do|fixme|action items?|follow-?ups?|reminder
        |owner|pending
        |remaining(?: work| tasks?| items?)?|blocked|blocker|outstanding|open (?:item|task)s?
        |still (?:to do|open|pending|needed)|to do
        |assigned)(?: (?:for|on) [\w@ ]{{1,20}}| \([^)]{{1,20}}\))?
        (?::| [—–-]) \S
        |^todo \w""",
        explicit=True,
    ),
    _cue(
        "decision",
        "decision decided agreed call choice",
        r"""^(?:\w+ ){0,2}(?:decision|decided|agreed|final (?:call|choice))
        (?: \w+){0,3}(?::| [—–-]) \S""",
        explicit=True,
    ),
    _cue(
        "decision",
        """decided agreed chose chosen opted elected settled picked landed went going go sticking
        stick staying stay standardised standardized standardizing standardising committed ruled
        keeping approved selected adopted adopting rejected concluded deferring postponing kept left used
        signed dropping moving switching migrating deferred postponed scope intentionally deliberately""",
        rf"""\b(?:decided|agreed|opted|elected) (?:to|on|that|against|for|not|out|we|upon)\b
        |(?:^|\b(?:{_WE}|team|everyone) (?:have |has )?{_OFTEN})
        (?:decided|chose|chosen|adopted|ruled out
        |(?:settled|landed|standardi[sz]ed) on|(?:went|gone) with|committed to using
        |picked(?! up))\b
        |\b(?:chose|picked|selected|chosen|went with)\b.*\b(?:over|instead of|rather than|as the)\b
        |\bsettled on\b|\bwe (?:have )?(?:agreed|rejected|selected|approved)\b
        |(?:^|\b{_WE} (?:am|are) {_OFTEN})
        (?:(?:going|sticking|staying) with|standardi[sz]ing on|going ahead with)\b
        |\bwe are {_OFTEN}(?:keeping|staying on|adopting|dropping|deferring|postponing
        |not going to|going to (?:use|keep|stay|stick|go|drop|switch|move))\b
        |\bi am going to (?:keep|use|stick|go with)\b
        |\b(?:is|are|was|were|been) (?:\w+ )?(?:deferred|postponed|out of scope|ruled out)\b
        |\b(?:intentionally|deliberately) (?:left|kept|not|\w+ed) \w
        |^(?:{_WE} (?:have )?)?(?:kept|left|used) .*\b(?:because|instead of|rather than|on purpose)
        |\b(?:signed off on|committed to \w+ing)\b
        |^(?:agreed|(?:it|that) is (?:settled|decided))[,:] \w+ \w+ \w
        |\bwe are {_OFTEN}(?:moving|switching|migrating) (?:\w+ ){{0,3}}to\b
        |\b(?:{_WE} will|let us) {_OFTEN}(?:go|stick|stay) (?:with|on)\b""",
    ),
    _cue("decision", "it", r"^(?:\w+, )?[\w.-]+ it is\W*$"),
    _cue(
        "decision",
        "plan decision consensus approach strategy choice agreement call will forward from",
        rf"""\b(?:the|our|my) (?:\w+ )?(?:plan|decision|consensus|agreement|final (?:call|choice))
        (?: \w+){{0,4}} (?:is|was)(?: now| still| made)?(?: to\b| that\b|:)
        |\b(?:final|our) (?:choice|decision|call) (?:is|was) \w
        |\b(?:our|agreed|chosen) (?:approach|strategy|choice) is\b|^plan is to
        |\bmade the (?:call|decision) to
        |\bwe (?:\w+ed .{{1,30}} and )?will {_OFTEN}(?:not |be )?
        (?:use(?!.* to [a-z])|using|keep(?! \w+ing| you| an eye)|adopt|standardi[sz]e|drop|switch|stop|skip|defer
        |postpone)\b|\bwe will (?:not|no longer) (?!know|need|be able)
        |^(?:going forward|from now on|from here on),? (?!you |i )\w|\bwe will\b.*\b(?:going forward|from now on)""",
    ),
    _cue(
        "assignment",
        "waiting awaiting blocked pending hold holding until left",
        rf"""(?:{_START}|\b(?:am|are|is|still|currently|now|remains?) )
        (?:waiting (?:on|for)|awaiting
        |blocked (?:on|until|pending)|on hold (?:until|pending)|holding off\b.* until
        |pending (?!until)\w)|(?:^|is )left(?: to do)?: \w
        |\b(?:is|are|remains?) (?:still )?pending\b(?! until)
        |\bcannot (?:proceed|continue|go ahead|\w+ \w+) until\b
        |(?:^|\b(?:i am|we are|still) )blocked by""",
    ),
    _cue(
        "assignment",
        """assigned reassigned delegated tasked handed asked owns own responsible charge
        volunteered taking handling picking owes due plate hook escalated taken took working
        looking leading owe please""",
        rf"""(?<! be )(?<! the )\b(?:re)?assigned\b(?! to (?:it|that|an?)\b)
        (?!.*\b(?:ip|value|address|variable|result|parameter|object)\b).*\bto\b
        |\b(?:delegated|tasked|volunteered)\b
        |\b(?:handed|escalated)\b.*\bto\b
        |(?:^|\b{_WE} (?:have )?{_OFTEN})asked (?!(?:you|for|about|if|whether)\b).{{1,30}} to\b
        |^{_OWNER}(?: team)? {_OFTEN}
        (?:owns|owes|has taken over|took over
        |is (?:working on|looking into|leading|taking|handling|picking up|on the hook
        |responsible for|in charge of))\b
        |\bi owe you\b(?! an apology)|^@\w+,? (?:please|to|will)\b|\b(?:is|are) due\b(?! to)
        |\bon (?:my|\w+'s) plate""",
    ),
    _cue(
        "assignment",
        "need needs have has remains left remember forget",
        rf"""\bstill needs? (?:to|an?|your|\w+ing)\b|\b{_WE} still (?:need|have to)\b
        |^someone (?:needs|has) to|\b(?:needs?|has|have|remember|forget) to\b.*(?:{_DUE}|before \d)
        |\bneeds (?:your|\w+'s) (?:approval|review|sign)|\bneed to (?:approve|sign off)\b
        |\b(?:remains|left) to (?:do|be)\b""",
    ),
    _cue(
        "assignment",
        "will going",
        rf"""(?:\b{_WE} (?:will|a[mr]e? going to) {_OFTEN}|^will )
        (?!(?:an?|the|be|not|explain|show|walk|let|try|need|assume|keep)\b)\w.*{_DUE}
        |^{_DUE}.{{0,20}}\b{_WE} will\b
        |\bi will {_OFTEN}(?:follow up|circle back|take care of|handle|chase|report back|own)\b
        |^(?:{_OWNER}|(?:the )?\w+ team) (?:will|is going to) (?!be\b)\w+ .*{_DUE}""",
    ),
    _cue("assignment", "to", rf"^{_OWNER} (?:is |has )?to (?!be\b)\w+ .*\bby \w+day\b"),
    _cue(
        "infrastructure",
        """running listening serving live up online offline reachable hosted served bound deployed
        healthy down accessible mounted exposed pointing routed proxied available runs listens starts""",
        rf"""\b(?:is|are) (?:now|back|currently|finally) (?:back )?{_RUNNING}\b
        |\b(?:is|are) {_RUNNING} (?:again|now|and (?:running|healthy|listening|serving))
        |{_START}(?:now|back) {_RUNNING}\b|^\S+(?: \S+)? (?:now|back) {_RUNNING}\b
        |\b(?:is|are) (?:now )?(?:{_RUNNING}|available at)\b.*{_PLACE}|\b(?:is|are) live$
        |\b(?:is|are) (?:listening|running) on \d|\b(?:runs|listens|starts) on port \d
        |\bis serving\b.*\btraffic
        |^(?:\S+ ){{0,2}}(?:listening|running|live) (?:on|at) .*{_PLACE}""",
    ),
    _cue(
        "infrastructure",
        "now",
        r"""\bnow (?:runs?(?! succ)|listens?|lives?|serves?(?! as)|points?|resolves?|routes?|sits?|proxies
        |forwards?|terminates?
        |hosts?|has \w+ (?:nodes|replicas|workers|instances|gb|cores)|goes through|binds?
        |replicates?)\b|\b(?:runs|listens|lives|points|resolves) .*\bnow\W*$""",
    ),
    _cue(
        "config_change",
        "now",
        r"""\b(?:is|are) now (?:set|on\W*$|off|at |_|\d|true|false|limited|capped|required)
        |\bnow (?:defaults?|set|uses?|keeps?|requires?|allows?|expires?|times? out|retries|rotates?
        |fires|logs)\b|\b(?:is|are) (?:on|off|\d\S*)(?: \w+){0,3} now\b""",
    ),
    _cue(
        "config_change",
        "→ -> until",
        r"""^(?!.*→.*→)[^:]{1,40}(?::| from)? \S*[\d_]\S*(?: \w+)? (?:→|->) \S*[\d_]
        |\b(?:is|are) (?:muted|paused|disabled) until""",
    ),
    _cue(
        "state_change",
        "now gone longer complete done",
        r"""^(?!(?:you|i|right|for)\b)(?!.*\b(?:ready|perfect\w*|fully|easier|cleaner|better|comprehensive|clear|will)\b).*
        (?:(?<! is)(?<! are)(?<! for)(?<! right)(?<!,)(?<! will)(?<! can)(?<! you)(?<! i) now (?:\w+ly |only |also )?
        (?!works|compiles|passes|is|has been)(?:\w+s\b|\w+ (?:_|the|an?)\b(?<!the))
        |\b(?:is|are) now (?:\w+ly )?(?!fixed|resolved|working|complete|able)
        (?:\w+(?:ed|ing)|an? \w+ of|in|on|gone|public|private|empty|read-only)\b)
        |^now (?!is)\w+s\b|\bno longer \w+s\b|(?<!errors)(?<!error) (?:is|are) gone\b
        |\b(?:migration|import|upgrade|backup|install\w*|cleanup|rollout|restore
        |transfer|phase \d) is (?:now )?(?:complete|done)\b""",
    ),
)
