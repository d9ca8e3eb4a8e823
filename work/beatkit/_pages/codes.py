"""What WFDB's codes for beats and rhythms mean, for the captions of the strips."""

_BEATS = {
    "N": "normal beat",
    "L": "left bundle branch block beat",
    "R": "right bundle branch block beat",
    "B": "bundle branch block beat",
    "e": "atrial escape beat",
    "j": "junctional escape beat",
    "n": "supraventricular escape beat",
    "A": "early atrial beat",
    "a": "early atrial beat with aberrant conduction",
    "J": "early junctional beat",
    "S": "early supraventricular beat",
    "V": "early ventricular beat",
    "E": "ventricular escape beat",
    "r": "early ventricular beat on a T wave",
    "F": "fusion of a ventricular and a normal beat",
    "/": "paced beat",
    "f": "fusion of a paced and a normal beat",
    "Q": "unclassifiable beat",
    "?": "unclassified beat",
}
_RHYTHMS = {
    "AB": "atrial bigeminy",
    "AFIB": "atrial fibrillation",
    "AFL": "atrial flutter",
    "B": "ventricular bigeminy",
    "BII": "second-degree heart block",
    "IVR": "idioventricular rhythm",
    "N": "normal sinus rhythm",
    "NOD": "junctional rhythm",
    "P": "paced rhythm",
    "PREX": "pre-excitation",
    "SBR": "slow sinus rhythm",
    "SVTA": "fast supraventricular rhythm",
    "T": "ventricular trigeminy",
    "VFL": "ventricular flutter",
    "VT": "ventricular tachycardia",
}


def beat_in_words(symbol: str) -> str:
    return _BEATS.get(symbol, f"beat with the symbol {symbol}")


def rhythm_in_words(name: str) -> str:
    return f"in {_RHYTHMS.get(name, f'a rhythm that the database calls {name}')}"
