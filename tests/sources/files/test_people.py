"""Friendships, profiles, labels and places."""

import itertools

import networkx as nx
import pytest

from byway.sources.files.formats import delimited
from tests.sources.files.reading import CLEAN, read, refusal

EDGES = [("1", "2"), ("2", "3"), ("3", "1")]


def friendships(path, **options):
    return read(path, kind="friendships", **options).rows("user_id", "friend_id")


@pytest.mark.parametrize(
    "text",
    [
        "user_id,friend_id\n1,2\n2,3\n3,1\n",
        "Target,Source\n2,1\n3,2\n1,3\n",
        "ego;alter\n1;2\n2;3\n3;1\n",
        "1,2\n2,3\n3,1\n",
        ",0,1\n0,1,2\n1,2,3\n2,3,1\n",
        '"","V1","V2"\n"1",1,2\n"2",2,3\n"3",3,1\n',
        "1 2\n2   3\n 3 1 \n",
        "# Directed graph\n# Nodes: 3 Edges: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t1\n",
        "% sym unweighted\n1 2 1 1199145600\n2 3 1 1199145601\n3 1 1 1199145602\n",
        "1 2 {'weight': 2}\n2 3 {}\n3 1 {}\n",
        "from,to\n1,2\nfrom,to\n2,3\n3,1\n",
        '[{"from": 1, "to": 2}, {"from": 2, "to": 3}, {"from": 3, "to": 1}]',
    ],
)
def test_friendships_read_from_a_table_or_a_bare_edge_list(write, text):
    assert friendships(write(text)) == EDGES


def test_an_edge_list_reads_beside_photos_whose_columns_are_chosen_by_number(write):
    assert friendships(write("1\t2\n2\t3\n3\t1\n"), columns=["user_id=1"]) == EDGES


@pytest.mark.parametrize("people", [("a", "b", "c"), ("user1", "user2", "user3"), ("ann", "ben", "cy")])
def test_an_edge_whose_ids_look_like_column_names_is_not_taken_for_a_header(write, people):
    for edges in (list(itertools.combinations(people, 2))[::step] for step in (1, -1)):
        assert friendships(write("".join(f"{one} {other}\n" for one, other in edges))) == edges


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.graphml", nx.write_graphml),
        ("a.gexf", nx.write_gexf),
        ("a.gml", nx.write_gml),
        ("a.net", nx.write_pajek),
        ("a.adjlist", nx.write_adjlist),
    ],
)
def test_an_undirected_edge_in_a_graph_file_goes_both_ways(tmp_path, name, save):
    save(nx.Graph([("ann", "ben")]), tmp_path / name)
    assert sorted(friendships(tmp_path / name)) == [("ann", "ben"), ("ben", "ann")]
    assert "--friends" in refusal(tmp_path / name)


def every_pair(header, yes, no):
    pairs = itertools.permutations("12345", 2)
    return header + "".join(f"{a},{b},{yes if (a, b) in EDGES else no}\n" for a, b in pairs)


@pytest.mark.parametrize(
    "text",
    [
        every_pair("user_id,friend_id,is_friend\n", "TRUE", "FALSE"),
        every_pair("user1,user2,knows\n", "1", "0"),
        every_pair("a,b,friend\n", "yes", "no"),
        every_pair("a,b,knows\n", "1", ""),
        every_pair("", "1.0", "0.0"),
    ],
)
def test_a_true_or_false_column_in_a_table_of_every_pair_is_honoured(write, text):
    result = read(write(text), kind="friendships")
    assert result.rows("user_id", "friend_id") == EDGES
    assert "3 friendships, 17 marked as not friends" in result.summary


def test_a_mostly_true_column_of_unknown_meaning_needs_a_choice(write):
    path = write(every_pair("user1,user2,strangers\n", "0", "1"))
    assert "--column is_friend=strangers" in refusal(path, kind="friendships")
    assert len(friendships(path, columns=["is_friend="])) == 20


@pytest.mark.parametrize(("yes", "no"), [("pal", "stranger"), ("1", "-1")])
def test_a_table_of_every_pair_with_two_other_values_is_refused(write, yes, no):
    assert "'tie' takes two values" in refusal(
        write(every_pair("from,to,tie\n", yes, no)), kind="friendships"
    )


def test_pairs_that_are_labelled_false_are_never_friends_however_late_they_come(write, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARS", 200)
    path = write("from,to,label\n" + "".join(f"{row},{row + 1},{int(row < 60)}\n" for row in range(120)))
    assert "--column is_friend=label" in refusal(path, kind="friendships")
    assert len(friendships(path, columns=["is_friend=label"])) == 60


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("1 2 3 4\n2 1 3\n3 1 2\n4 1\n5 6 7\n", ".adjlist"),
        ("".join(f"{row},{row * 7},{row * 9}\n" for row in range(1, 9)), "user_id=2 --column friend_id=3"),
    ],
    ids=["an adjacency list", "numbered rows"],
)
def test_bare_rows_that_may_not_start_with_a_pair_are_refused(write, text, fix):
    assert fix in refusal(write(text), kind="friendships")


def test_a_true_or_false_column_is_never_taken_for_the_friend(write):
    path = write(every_pair("user_id,other,friend\n", "true", "false"))
    assert "no column for the friend" in refusal(path, kind="friendships")
    assert friendships(path, columns=["friend_id=other"]) == EDGES


def test_a_flag_in_a_sparse_table_does_not_undo_friendships(write):
    rows = "".join(f"{number},{number + 1},{number % 2}\n" for number in range(30))
    assert len(friendships(write("user_id,friend_id,family\n" + rows))) == 30


@pytest.mark.parametrize("content", [[{"user_id": "1", "friend": ["2", "3"]}], 'user,friend\n1,"2, 3"\n'])
def test_a_list_of_friends_in_one_cell_is_refused(write, content):
    assert "a list in place of one friend_id" in refusal(write(content), kind="friendships")


def test_a_home_in_several_columns_is_joined(write):
    path = write("user_id,country,city\n1,Canada,London\n2,Japan,\n3,,\n")
    assert read(path, kind="users").column("location") == ["London, Canada", "Japan", None]


def test_profiles_labels_and_places_are_read_by_their_usual_names(write):
    users = read(write('nsid,Location\n1,"Kyoto, Japan"\n2,\n'), kind="users")
    assert users.rows("user_id", "location") == [("1", "Kyoto, Japan"), ("2", None)]
    labels = read(write("user,city,local\n1,Kyoto,yes\n2,Kyoto,0\n3,Kyoto,maybe\n"), kind="labels")
    assert labels.rows("user_id", "familiar") == [("1", True), ("2", False)]
    assert labels.rejected == {"familiar is neither true nor false": [4]}
    places = read(write("Name,X,Y\nNijō Castle,135.748,35.014\n"), kind="places")
    assert places.rows("name", "lat", "lon") == [("Nijō Castle", 35.014, 135.748)]


def test_labels_given_as_profiles_do_not_make_visitors_residents(write):
    assert "--labels" in refusal(write("user_id,city,familiar\n1,Kyoto,0\n"), kind="users")


@pytest.mark.parametrize(("person", "noticed"), [("1000@N00", False), ("aki", True)])
def test_profiles_whose_ids_match_no_photographer_are_pointed_out(write, person, noticed):
    write(CLEAN.read_bytes(), "data/photos.csv")
    folder = write(f"user_id,location\n{person},Kyoto\n", "data/users.csv").parent
    assert ("None of these people" in read(folder).summary) == noticed


def test_one_persons_contacts_are_not_a_table_of_every_pair(write):
    rows = "".join(f"me,{number},{number % 3 == 0}\n" for number in range(30))
    assert len(friendships(write("user_id,friend_id,family\n" + rows))) == 30


@pytest.mark.parametrize(
    ("name", "text"), [("a.net", "*edges\n1 2\n"), ("a.adjlist", "a b\n \n"), ("a.gml", "]")]
)
def test_a_damaged_graph_file_is_refused(write, name, text):
    assert "is not readable as" in refusal(write(text, name), kind="friendships")
