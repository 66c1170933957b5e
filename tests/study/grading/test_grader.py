import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jb.study.evouna import agreement
from jb.study.grading.grader import Grade, grade

NOTE = (
    "The boiler sits in the cellar behind the paint tins. It was fitted by Okafor Heating, who left a manual. "
    "Pressure should stay between one and two bar. Bleed the radiators every autumn, starting upstairs. "
    "The flue was relined last spring, and the receipt is in the blue folder."
)

# question, gold, right answers, wrong answers; answers are separated by "|"
CASES = [
    (
        "When is the boiler due?",
        "14 March 2027",
        "March 14, 2027|2027-03-14|the 14th of March|It is due on 14 Mar. 2027 [1].|14/03/2027|3/14/2027|14.03.2027"
        "|Am 14. März 2027|2027年3月14日|the fourteenth of March, 2027|March 14th|March 14, 2027¹",
        "15 March 2027|14 March 2026|March 14, 2026|2027-04-14|March 2027|2027|4 March 2027|14 April or 14 March 2027"
        "|14 March 2026, not 2027",
    ),
    ("When is the boiler due?", "2027-03-14", "14 March 2027", "2027-03-15"),
    ("When did we move?", "March 2019", "On March 3, 2019.|2019-03-03", "March 2018|April 2019"),
    (
        "When was the shed built?",
        "1993",
        "In 1993.|1993[2]|It was built in 1993 and painted in 1995.|Not in 1992 but in 1993",
        "1991, 1992, 1993 or 1994|1992 or 1993|1991, 1992, 1993, 1994|1991 1992 1993 1994|19930|1992/1993/1994",
    ),
    ("How many hens?", "12", "twelve|12 hens|a dozen|12.0|zwölf|十二只", "120|1.2|112|-12|12,000|See [12]|twenty"),
    ("How many tiles?", "1,250", "1250|one thousand two hundred and fifty|1 250", "250|1.25"),
    ("How many guests?", "twenty-one", "21|the 21st", "20|one"),
    (
        "What did it cost?",
        "$1.5 million",
        "1,500,000 dollars|USD 1.5 million|1,5 Millionen Dollar",
        "$1.5|£1.5 million",
    ),
    ("How far is it?", "5 km", "five kilometres|5km|5|5 km, or 3.1 miles", "5 miles|50 km"),
    ("What is the rate?", "4.5%", "4.5 percent|4.50 per cent", "45%|5%"),
    ("When is the bus?", "9:30 am", "At 9:30 a.m.|9:30", "9:30 pm|9:45 am"),
    (
        "Who fixed the roof?",
        "Marta Elena Quiñones",
        "Marta Quinones|M. E. Quiñones|Quiñones|Mrs. Quinones did.|QUINONES, Marta|marta quinones",
        "Pablo Quiñones|Marta Reyes|P. Quiñones|Marta Elena Reyes|Marta|Elena",
    ),
    ("Who is Tom Birch's sister?", "Ada Birch", "Ada|Ada Birch", "Birch|Tom Birch|Eve Birch"),
    ("Who signed?", "Ada Birch", "Ada Louise Birch|A. Birch", "Ada Stone and Tom Birch"),
    ("Who holds the loan?", "Royal Bank of Elm", "the Royal Bank", "Royal Bank of Oak"),
    (
        "Which came first, the Siege of Elm or the Siege of Oak?",
        "Siege of Oak",
        "The Siege of Oak came first.",
        "The Siege of Elm|The Siege of Elm or the Siege of Oak|The Siege of Elm came before the Siege of Oak.",
    ),
    ("When is the dentist?", "Tuesday at 3 pm", "3pm on Tuesday", "Monday at 3pm|Tuesday at 4 pm"),
    ("When is it?", "Sunday 21 March 2027", "March twenty-first, 2027", "21 April 2027|Monday 21 March 2027"),
    ("Who built it?", "King Olaf III", "Olaf III", "King Olaf II"),
    ("When was the mill built?", "3 May 1902", "In 1902.", "1903|4 May 1902|June 1902"),
    ("How long is the trip?", "a week", "1 week|A week.|It takes a week.", "3 weeks"),
    ("Which state?", "South Dakota", "south dakota", "North Dakota|Dakota"),
    ("Which vitamin?", "vitamin A", "Vitamin A.", "vitamin C"),
    ("What do we need?", "batteries", "a battery", "a batter"),
    ("Where is the key?", "the kitchen drawer", "In a drawer in the kitchen.", "the bedroom drawer|the kitchen table"),
    ("What is the network called?", "Home-Net", "homenet", "guest"),
    ("What was the plea?", "not guilty", "He pleaded not guilty.", "guilty"),
    (
        "Where is the wedding?",
        "Paris",
        "Paris, France|Paris, not Lyon|Not Lyon but Paris|It is in Paris. The date is not yet fixed.|Not only Paris",
        "not Paris, but Lyon|It isn't in Paris.|Paris is not the place|Lyon rather than Paris|Paris or Rome|Parisot"
        "|Paris, London, Rome or Berlin|London, Rome, Berlin, Paris|- Rome\n- Paris\n- Oslo\n- Bern"
        "|1. Rome\n2. Paris\n3. Oslo\n4. Bern|paris, london, rome, berlin|Paris, London and Rome",
    ),
    ("What colour is the door?", "green", "It is green, with a brass knocker.", "red, green or blue|red or green"),
    ("Who came?", "Ann, Bo and Cy", "Cy, Ann and Bo", "Ann|Cy"),
    (
        "Which is older, Elm House or Oak Lodge?",
        "Oak Lodge",
        "Oak Lodge|Oak Lodge is older than Elm House.|Oak Lodge, not Elm House|Not Elm House but Oak Lodge",
        "Elm House or Oak Lodge|Oak Lodge and Elm House|Elm House is older than Oak Lodge."
        "|Which is older, Elm House or Oak Lodge?",
    ),
    (
        "Who was born first, Ada Birch or Tom Reed?",
        "Ada Birch",
        "Ada Birch was born first.|Birch|Ada Birch was born before Tom Reed.",
        "Ada Birch or Tom Reed|Tom Reed was born before Ada Birch.|Who was born first, Ada Birch or Tom Reed?",
    ),
    (
        "Which town is the Harlow Arms pub named after?",
        "Harlow",
        "Harlow|The Harlow Arms pub is named after Harlow.",
        "Which town is the Harlow Arms pub named after?|The Harlow Arms pub is named after a town."
        "|The Harlow Arms pub is named after Epping.|I could not find which town the Harlow Arms pub is named after.",
    ),
    (
        "Is the gate locked?",
        "no",
        "No.|no|No, it is open.|The answer is no.|**No** [1]|Nein",
        "Yes|not known|Nobel|No idea|There is no information.|yes or no|Yes, no doubt.|No. 5",
    ),
    (
        "Is the gate locked?",
        "Yes",
        "Yes, it is.|yes it is|Yes the gate is locked|Ja",
        "No|Yesterday|yes/no|Is the gate locked?",
    ),
    ("Who fitted the boiler?", "Okafor Heating", "It was fitted by Okafor Heating, who left a manual.", NOTE),
    ("婚礼在哪里举行？", "上海", "婚礼在上海举行。|不是北京，是上海", "海上|北京|不是上海|北京、上海或广州"),
    ("Wo liegt der Schlüssel?", "in der Küche", "Er liegt in der Küche.", "Nicht in der Küche, sondern im Flur"),
    ("Wie lautet die Adresse?", "Hauptstraße 5", "Hauptstrasse 5", "Hauptstraße 15"),
    ("Wie viele Ziegel?", "2.000", "2000|2.000 Ziegel", "2"),
]


@pytest.mark.parametrize(
    ("question", "gold", "answer", "expected"),
    [
        (question, gold, answer, expected)
        for question, gold, right, wrong in CASES
        for expected, answers in ((True, right), (False, wrong))
        for answer in answers.split("|")
    ],
)
def test_answers_are_graded(question, gold, answer, expected):
    assert grade(question, answer, [gold]).correct is expected


def test_exact_and_f1_take_the_best_gold():
    assert grade("Where?", "The cellar. [1]", ["attic", "cellar"]) == Grade(correct=True, exact=True, f1=1.0)
    assert grade("Where?", "damp cellar", "cellar") == Grade(correct=True, exact=False, f1=pytest.approx(2 / 3))


@pytest.mark.parametrize(("answer", "golds"), [("", ["x"]), (" ", [" "]), ("x", []), ("x", ""), ("the", ["a"])])
def test_nothing_is_not_correct(answer, golds):
    assert grade("What?", answer, golds) == Grade(correct=False, exact=False, f1=0.0)


TEXT = st.text() | st.lists(st.sampled_from([*"-,.十A()\n", "12", "or", "and", "not", "March", "million", "Bo"])).map(
    " ".join
)


@settings(deadline=None, derandomize=True)
@given(TEXT, TEXT, TEXT)
def test_any_text_can_be_graded(question, answer, gold):
    assert 0 <= grade(question, answer, gold).f1 <= 1


@pytest.mark.parametrize("fragment", ["Paris, ", "1", " ", "[1,", "a.", "上", "1. x\n"])
def test_a_huge_answer_is_quickly_wrong(fragment):
    start = time.process_time()
    assert not grade("Where?", fragment * 50_000, "Paris").correct
    assert time.process_time() - start < 2


def test_agrees_with_people(shared_data):
    row = agreement(shared_data / "evouna" / "NQ.json").set_index(["split", "grader"]).loc["test", "jb"]
    assert row.agreement >= 0.88
    assert row.wrong_passed <= 0.06


def test_pasted_paragraphs_are_rejected(shared_data):
    articles = json.loads((shared_data / "squad2" / "dev-v2.0-half.json").read_text(encoding="utf-8"))["data"]
    passed = [
        grade(qa["question"], paragraph["context"], [answer["text"] for answer in qa["answers"]]).correct
        for article in articles
        for paragraph in article["paragraphs"]
        for qa in paragraph["qas"]
        if qa["answers"]
    ]
    assert sum(passed) / len(passed) < 0.05
