"""Model-written responses, in the forms that the types of OpenAI's and Anthropic's SDKs define."""

USAGE = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}


def steps(*tokens):
    """The first step has the logprob -1 and the next -2. Each has one less likely alternative."""

    def candidate(token, logprob):
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    return [
        candidate(token, -at) | {"top_logprobs": [candidate(token, -at), candidate(" other", -9)]}
        for at, token in enumerate(tokens, 1)
    ]


def chat_completion(*tokens, listed=True, model="gpt-4o", **message):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": "".join(tokens), "refusal": None, **message},
        "logprobs": {"content": steps(*tokens), "refusal": None} if listed else None,
    }
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [choice],
        "usage": USAGE,
    }


def completion(tokens, logprobs):
    listed = {
        "tokens": tokens,
        "token_logprobs": logprobs,
        "top_logprobs": [value and {token: value} for token, value in zip(tokens, logprobs, strict=True)],
    }
    choice = {"index": 0, "finish_reason": "length", "text": "".join(tokens), "logprobs": listed}
    return {"id": "t1", "object": "text_completion", "created": 1, "model": "base", "choices": [choice]}


def anthropic_message(*blocks):
    usage = {"input_tokens": 2, "cache_read_input_tokens": 3, "output_tokens": 4}
    return {
        "id": "m1",
        "type": "message",
        "role": "assistant",
        "model": "claude-x",
        "content": list(blocks),
        "stop_reason": "end_turn",
        "usage": usage,
    }


def responses_api(text):
    said = {"type": "output_text", "text": text, "annotations": []}
    output = [
        {
            "type": "reasoning",
            "id": "r",
            "summary": [],
            "content": [{"type": "reasoning_text", "text": "Hmm"}],
        },
        {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [said]},
        {"type": "function_call", "call_id": "c", "name": "add", "arguments": '{"a": 1}'},
    ]
    settings = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "instructions": "Be brief"}
    return {"id": "r1", "object": "response", "created_at": 1, "model": "gpt-5", "output": output, **settings}


def batch_input(name, question):
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": question}], "max_tokens": 9}
    return {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}


def batch_output(name, body, status=200):
    return {"id": "b", "custom_id": name, "response": {"status_code": status, "body": body}, "error": None}
