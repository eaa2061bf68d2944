import pytest

from tests.chat.chats import SMOL, tokenizer


@pytest.fixture
def smol():
    return tokenizer(SMOL)
