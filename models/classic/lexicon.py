"""A small English-French dictionary, with the forms that each word takes.

The rule-based translator looks words up here, and the synthetic toy corpus draws its
words from here. Every noun has a kind (person, food, way...), and adjectives and verbs
list the kinds that they suit: a street can be wide, but it cannot be tired.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

# Kind | English:French, where le or la gives the gender.
NOUN_TABLE = """
person   | man:le-homme woman:la-femme boy:le-garçon girl:la-fille child:le-enfant
person   | friend:le-ami king:le-roi queen:la-reine doctor:le-médecin hero:le-héros
person   | teacher:le-professeur student:le-étudiant mother:la-mère father:le-père
person   | sister:la-sœur brother:le-frère actress:la-actrice neighbour:le-voisin
animal   | animal:le-animal cat:le-chat dog:le-chien horse:le-cheval bird:le-oiseau
animal   | cow:la-vache mouse:la-souris goat:la-chèvre hen:la-poule owl:le-hibou
animal   | rabbit:le-lapin turtle:la-tortue elephant:le-éléphant giraffe:la-girafe
food     | apple:la-pomme cake:le-gâteau egg:le-œuf carrot:la-carotte pear:la-poire
food     | banana:la-banane bean:le-haricot biscuit:le-biscuit pizza:la-pizza
thing    | ball:le-ballon hat:le-chapeau key:la-clé bag:le-sac box:la-boîte
thing    | shirt:la-chemise bottle:la-bouteille umbrella:le-parapluie axe:la-hache
thing    | scarf:la-écharpe computer:le-ordinateur
text     | book:le-livre letter:la-lettre story:la-histoire newspaper:le-journal
text     | sentence:la-phrase article:le-article
seat     | mat:le-tapis chair:la-chaise bed:le-lit table:la-table bench:le-banc
way      | street:la-rue road:la-route river:la-rivière bridge:le-pont
way      | avenue:la-avenue path:le-chemin canal:le-canal
opening  | door:la-porte window:la-fenêtre gate:le-portail
vehicle  | car:la-voiture truck:le-camion bicycle:le-vélo boat:le-bateau
building | house:la-maison school:la-école station:la-gare hotel:le-hôtel
building | church:la-église hospital:le-hôpital museum:le-musée castle:le-château
place    | garden:le-jardin park:le-parc forest:la-forêt village:le-village
place    | kitchen:la-cuisine city:la-ville
pact     | agreement:le-accord treaty:le-traité contract:le-contrat
pact     | declaration:la-déclaration convention:la-convention
topic    | area:la-zone policy:la-politique crisis:la-crise system:le-système
topic    | programme:le-programme reform:la-réforme
"""

# Slot | the kinds described | English:French. English fills the slots in the order
# quality, colour, origin, field. A star marks those that precede a French noun.
ADJECTIVE_TABLE = """
quality | person animal | tired:fatigué happy:heureux sad:triste sick:malade
quality | person animal | hungry:affamé young:*jeune curious:curieux nervous:nerveux
quality | person animal food thing seat way vehicle building place | small:*petit
quality | person animal thing text seat vehicle building place | beautiful:*beau
quality | person animal thing text seat way opening vehicle building | old:*vieux
quality | animal thing seat opening vehicle building place | big:*grand
quality | animal thing seat way opening vehicle | dirty:sale
quality | thing text vehicle building pact topic | new:*nouveau
quality | way opening seat | wide:large narrow:étroit
quality | way text | long:*long
quality | food | good:*bon delicious:délicieux hot:chaud cold:froid fresh:frais
quality | thing opening | heavy:lourd
quality | seat vehicle | comfortable:confortable
quality | building place way | empty:vide dark:sombre
quality | text pact topic | important:important interesting:intéressant
colour  | animal thing seat opening vehicle | black:noir white:blanc grey:gris
colour  | thing seat opening vehicle | red:rouge green:vert blue:bleu yellow:jaune
origin  | person text vehicle topic | French:français English:anglais Italian:italien
origin  | pact topic | European:européen international:international
field   | topic | economic:économique social:social industrial:industriel
"""

# English | French | subject | preposition | object. A dash marks an English form that
# is left out, mostly because French would need another tense or verb for it.
VERB_TABLE = """
see saw -                    | voir       | person animal | | person animal vehicle way
hear heard -                 | entendre   | person animal | | person animal vehicle
love loved -                 | aimer      | person | | person animal place
like liked -                 | aimer      | person animal | | food seat place
have - -                     | avoir      | person | | animal thing vehicle
want - -                     | vouloir    | person animal | | food thing
find found -                 | trouver    | person animal | | food thing animal
follow followed following    | suivre     | person animal | | person animal way
watch watched watching       | regarder   | person animal | | person animal
cross crossed crossing       | traverser  | person animal | | way
avoid avoided avoiding       | éviter     | person animal | | way place
eat ate eating               | manger     | person animal | | food
take took taking             | prendre    | person | | food thing text
buy bought buying            | acheter    | person | | food thing vehicle seat
sell sold selling            | vendre     | person | | thing vehicle seat animal
wash washed washing          | laver      | person | | vehicle opening animal
help helped helping          | aider      | person | | person
invite invited inviting      | inviter    | person | | person
open opened opening          | ouvrir     | person | | opening
close closed closing         | fermer     | person | | opening
read - reading               | lire       | person | | text pact
write wrote writing          | écrire     | person | | text
translate translated translating | traduire | person | | text pact
visit visited visiting       | visiter    | person | | building place
sign signed signing          | signer     | person | | pact
accept accepted accepting    | accepter   | person | | pact
sit sat -                    | se asseoir | person animal | on | seat
jump jumped jumping          | sauter     | person animal | on | seat
sleep slept sleeping         | dormir     | person animal | on | seat
hide hid hiding              | se cacher  | person animal | behind | vehicle opening
play played playing          | jouer      | person animal | with | thing animal
run ran running              | courir     | person animal | in | place
stay stayed staying          | rester     | person animal | near | building way
go went going                | aller      | person | to | building
speak spoke speaking         | parler     | person | to | person
talk talked talking          | parler     | person | about | topic text
sing sang singing            | chanter    | person | |
dance danced dancing         | danser     | person | |
work worked working          | travailler | person | |
arrive arrived arriving      | arriver    | person animal | |
"""

# Infinitive | past participle | the present tense for je, il, nous, vous, ils.
IRREGULAR_VERB_TABLE = """
être     | été     | suis est sommes êtes sont
avoir    | eu      | ai a avons avez ont
aller    | allé    | vais va allons allez vont
acheter  | acheté  | achète achète achetons achetez achètent
asseoir  | assis   | assieds assied asseyons asseyez asseyent
courir   | couru   | cours court courons courez courent
dormir   | dormi   | dors dort dormons dormez dorment
écrire   | écrit   | écris écrit écrivons écrivez écrivent
entendre | entendu | entends entend entendons entendez entendent
lire     | lu      | lis lit lisons lisez lisent
manger   | mangé   | mange mange mangeons mangez mangent
ouvrir   | ouvert  | ouvre ouvre ouvrons ouvrez ouvrent
prendre  | pris    | prends prend prenons prenez prennent
suivre   | suivi   | suis suit suivons suivez suivent
traduire | traduit | traduis traduit traduisons traduisez traduisent
vendre   | vendu   | vends vend vendons vendez vendent
voir     | vu      | vois voit voyons voyez voient
vouloir  | voulu   | veux veut voulons voulez veulent
"""


def rows(table: str) -> Iterator[list[str]]:
    for line in table.strip().splitlines():
        yield [cell.strip() for cell in line.split("|")]


def pairs(text: str) -> dict[str, str]:
    """Read "a:b c_d:e" as {"a": "b", "c d": "e"}."""
    entries = (entry.replace("_", " ").split(":") for entry in text.split())
    return dict(entries)


PREPOSITIONS = pairs("""
    on:sur in:dans to:à with:avec behind:derrière near:près_de about:de by:par of:de
    under:sous for:pour at:à from:de""")
CONJUNCTIONS = pairs("and:et but:mais so:donc then:puis when:quand because:parce_que")
ADVERBS = pairs("very:très too:trop yesterday:hier now:maintenant here:ici")
MONTHS = pairs("""
    January:janvier March:mars April:avril June:juin August:août October:octobre""")
GREETINGS = pairs("""
    hello:bonjour good_morning:bonjour good_evening:bonsoir goodbye:au_revoir
    thank_you:merci yes:oui no:non""")
DETERMINERS = {  # masculine, feminine, plural
    english: french.split("/")
    for english, french in pairs("""
        the:le/la/les a:un/une/des some:un/une/des any:un/une/des this:ce/cette/ces
        these:ce/cette/ces my:mon/ma/mes your:votre/votre/vos his:son/sa/ses
        her:son/sa/ses our:notre/notre/nos their:leur/leur/leurs two:deux/deux/deux
        three:trois/trois/trois""").items()
}

ENGLISH_S = pairs("""
    man:men woman:women child:children mouse:mice hero:heroes scarf:scarves
    crisis:crises have:has go:goes""")
FEMININE = pairs("""
    beau:belle nouveau:nouvelle vieux:vieille blanc:blanche frais:fraîche long:longue
    bon:bonne italien:italienne européen:européenne industriel:industrielle""")
BEFORE_VOWEL = pairs("beau:bel nouveau:nouvel vieux:vieil ce:cet ma:mon sa:son")
ELIDED = pairs("le:l' la:l' de:d' je:j' me:m' se:s' ne:n' que:qu'")
CONTRACTED = pairs("à_le:au à_les:aux de_le:du de_les:des")
ASPIRATED = ("héros", "hibou", "haricot", "hache")  # this h counts as a consonant
PAST_WITH_ETRE = ("aller", "arriver", "rester")  # and every reflexive verb

JE, IL, NOUS, VOUS, ILS = range(5)  # the persons, which index a tense
IMPERFECT_OF_ETRE = ("étais", "était", "étions", "étiez", "étaient")
REFLEXIVES = ("me", "se", "nous", "vous", "se")


def add_s(english: str) -> str:
    """The plural of an English noun, or the third person of a verb."""
    if english in ENGLISH_S:
        return ENGLISH_S[english]
    if english.endswith("y") and english[-2] not in "aeou":
        return english[:-1] + "ies"
    return english + ("es" if english.endswith(("s", "x", "ch", "sh")) else "s")


def inflect(french: str, feminine: bool = False, plural: bool = False) -> str:
    """A French adjective, participle or noun in the given gender and number."""
    if feminine and french in FEMININE:
        french = FEMININE[french]
    elif feminine and french.endswith("eux"):
        french = french[:-1] + "se"
    elif feminine and not french.endswith("e"):
        french += "e"
    if not plural or french.endswith(("s", "x")):
        return french
    if french.endswith("al"):
        return french[:-2] + "aux"
    return french + ("x" if french.endswith(("eau", "hibou")) else "s")


def starts_with_vowel(french: str) -> bool:
    """Whether the word starts with a vowel sound: l'homme, but le héros."""
    return french.startswith(tuple("aeiouéêœh")) and not french.startswith(ASPIRATED)


@dataclass(frozen=True)
class Noun:
    english: str
    french: str
    feminine: bool
    kind: str


@dataclass(frozen=True)
class Adjective:
    english: str
    french: str
    precedes: bool
    slot: str
    kinds: list[str]


@dataclass(frozen=True)
class Verb:
    english: str
    past: str
    gerund: str
    french: str
    reflexive: bool
    subjects: list[str]
    preposition: str
    objects: list[str]


def conjugate(infinitive: str) -> tuple[str, list[str]]:
    """A French verb's past participle, and its present tense by person."""
    if infinitive in IRREGULAR_VERBS:
        return IRREGULAR_VERBS[infinitive]
    stem = infinitive.removesuffix("er")
    return stem + "é", [stem + ending for ending in ("e", "e", "ons", "ez", "ent")]


def read_verb(row: list[str]) -> Verb:
    forms, french, subjects, preposition, objects = row
    english, past, gerund = (form.strip("-") for form in forms.split())
    infinitive, reflexive = french.removeprefix("se "), french.startswith("se ")
    suits = subjects.split(), preposition, objects.split()
    return Verb(english, past, gerund, infinitive, reflexive, *suits)


@cache
def adjectives_for(kind: str, slot: str) -> list[Adjective]:
    return [a for a in ADJECTIVES if kind in a.kinds and a.slot == slot]


NOUNS = [
    Noun(english, french[3:], french.startswith("la-"), kind)
    for kind, words in rows(NOUN_TABLE)
    for english, french in pairs(words).items()
]
NOUNS_BY_KIND = {
    kind: [noun for noun in NOUNS if noun.kind == kind] for kind, _ in rows(NOUN_TABLE)
}
ADJECTIVES = [
    Adjective(english, french.lstrip("*"), french.startswith("*"), slot, kinds.split())
    for slot, kinds, words in rows(ADJECTIVE_TABLE)
    for english, french in pairs(words).items()
]
VERBS = [read_verb(row) for row in rows(VERB_TABLE)]
IRREGULAR_VERBS = {
    infinitive: (participle, present.split())
    for infinitive, participle, present in rows(IRREGULAR_VERB_TABLE)
}
