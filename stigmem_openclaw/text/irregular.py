"""English forms that a stemmer cannot trace to their base.

Forms that are more often another word, such as "bit", "left", "rose" and "ground", are left out.
"""

_FORMS = """become became, begin began begun, bend bent, bite bitten, blow blew blown,
    break broke broken, bring brought, build built, burn burnt, buy bought, catch caught,
    choose chose chosen, come came, deal dealt, dig dug, draw drew drawn, dream dreamt,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
    fight fought, find found, fly flew flown, forbid forbade forbidden, forget forgot forgotten,
    forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given,
    go goes went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, learn learnt, lend lent, lose lost, make made,
    mean meant, meet met, overcome overcame, override overrode overridden,
    overwrite overwrote overwritten, pay paid, rebuild rebuilt, rerun reran,
    rewrite rewrote rewritten, ride rode ridden, ring rang, rise risen, run ran, say said,
    see saw seen, seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown,
    sing sang sung, sink sank sunk, sit sat, sleep slept, speak spoke spoken, spend spent,
    stand stood, steal stole stolen, stick stuck, strike struck, swim swam swum, take took taken,
    teach taught, tear tore torn, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn,
    write wrote written, analysis analyses, child children, criterion criteria, foot feet,
    index indices, knife knives, man men, matrix matrices, mouse mice, shelf shelves,
    tooth teeth, wife wives, woman women"""

BASES = {form: base for base, *forms in map(str.split, _FORMS.split(",")) for form in forms}
