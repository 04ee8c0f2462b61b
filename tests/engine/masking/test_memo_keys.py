from hypothesis import given
from hypothesis import strategies as st

from maskgate import Passage
from maskgate.memo_keys import digest, next_place, text_key


@given(st.text(), st.none() | st.text(), st.booleans(), st.booleans())
def test_the_quick_keys_are_the_digests_that_stores_hold(text, label, json, from_model):
    key = text_key(Passage(text, label, json, from_model=from_model))
    assert key == digest(ascii((label, json, from_model, None)), text)
    assert next_place(b"", key) == digest(b"", key)
