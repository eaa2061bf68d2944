import json

import pytest

from inif.converters.credentials import without_credentials

SECRET = "s3cr3tVALUE"


NAMES = """api_key apiKey APIKEY api_keys OPENAI_API_KEY_2 x-api-key token key hf_token HF_TOKEN grader_key
slack_token password db_passwd client_secret aws_secret_access_key Authorization Cookie credentials auth"""


@pytest.mark.parametrize("name", NAMES.split())
def test_a_secret_goes_by_its_name(name):
    assert without_credentials({"args": [{name: SECRET}]}) == {"args": [{name: "<redacted>"}]}


@pytest.mark.parametrize(
    "settings",
    [
        {"api_keys": {"lab": [SECRET, SECRET]}},
        {"url": f"https://me:{SECRET}@example.org/v1"},
        {"url": f"redis://:p@{SECRET}@example.org"},
        {"url": f"https://example.org/v1?v=1&key={SECRET}"},
        {"model_args": f"pretrained=m,token={SECRET},dtype=auto"},
        {"details": json.dumps({"headers": {"api-key": SECRET}})},
        {"details": repr({"api_key": SECRET})},
        {"command": f"vllm serve m --api-key {SECRET}"},
        {"command": ["vllm", "--api-key", SECRET]},
        {"headers": [["Authorization", SECRET]]},
        {"env": [{"name": "HF_TOKEN", "value": SECRET}]},
        {"error": f"401 for Bearer {SECRET}"},
        {"note": f"use sk-proj-{SECRET}{SECRET}"},
    ],
)
def test_a_secret_goes_wherever_it_stands(settings):
    assert SECRET not in json.dumps(without_credentials(settings))


def test_innocent_values_stay():
    settings = {
        "max_tokens": "512",
        "num_tokens": 7,
        "answer_key": "B7x9-22c",
        "input_key": "question",
        "eos_token": "</s>",
        "think_token": "<think>",
        "stop_tokens": ["END_OF_IT"],
        "tokenizer": "openai-community/gpt2",
        "api_key_env": "OPENAI_API_KEY",
        "author": "Lab 7",
        "monkey": "Capuchin22",
        "use_auth_token": True,
        "url": "https://example.org:8000/a@b?max_tokens=5",
        "model_args": "pretrained=m,max_gen_toks=5",
        "prompt": "The task-specific key is to risk-assess everything. Bearer of news: x=1",
    }
    assert without_credentials(settings) == settings
