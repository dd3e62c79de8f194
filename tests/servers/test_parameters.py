from hypothesis import given
from hypothesis import strategies as st

from watcher.servers import parameters
from watcher.servers.parameters import Parameter


def test_references_choices_and_nested_objects():
    schema = {
        "$defs": {"Edit": {"type": "object", "properties": {"old": {"type": "string"}}, "required": ["old"]}},
        "properties": {
            "edits": {"type": "array", "items": {"$ref": "#/$defs/Edit"}, "description": "Changes."},
            "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": None},
            "order": {"enum": ["新", "old"], "default": "新"},
            "anything": True,
        },
        "required": ["edits"],
    }
    assert parameters.of(schema) == [
        Parameter("edits", "array of object", True, "Changes.", None),
        Parameter("edits[].old", "string", True, "", None),
        Parameter("limit", "integer | null", False, "", "null"),
        Parameter("order", '"新" | "old"', False, "", '"新"'),
        Parameter("anything", "any", False, "", None),
    ]


def test_a_schema_that_holds_itself_ends():
    schema = {"type": "object", "properties": {f"p{n}": {"$ref": "#"} for n in range(50)}}
    assert len(parameters.of(schema)) == parameters.MAX_ROWS


KEYS = st.sampled_from(
    ["properties", "items", "$ref", "anyOf", "type", "enum", "required", "description", "a"]
)
LEAVES = st.none() | st.integers() | st.sampled_from(["#", "#/a", "#/items/a", "array", "object"])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner)))
def test_any_json_gives_a_table_of_text(schema):
    for each in parameters.of({"properties": {"x": schema}}) + parameters.of(schema):
        assert all(isinstance(cell, str) for cell in (each.name, each.type, each.description))
