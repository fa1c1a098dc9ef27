"""The anthropic and openai SDKs against a local server: an app built on a model replays without one."""

import json

import pytest

from tests import services
from tests.harness import Project, assert_edits_diverge, assert_verdict

APP = """
import anthropic, openai
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
import timeless

claude, gpt = anthropic.Anthropic(), openai.AsyncOpenAI()
app = timeless.record(FastAPI())

def asking(text):
    return {"model": "some-model", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}

@app.get("/anthropic")
def whole():
    return claude.messages.create(**asking("one")).content[0].text

@app.get("/anthropic-stream")
def streamed():
    with claude.messages.stream(**asking("two")) as stream:
        return list(stream.text_stream)

@app.get("/openai")
async def chat():
    return (await gpt.chat.completions.create(**asking("three"))).choices[0].message.content

@app.get("/openai-stream")
async def relayed():
    stream = await gpt.chat.completions.create(**asking("four"), stream=True)
    return StreamingResponse(chunk.choices[0].delta.content async for chunk in stream)
"""
KEYS = {"ANTHROPIC_API_KEY": "sk-ant-dummy-4Kq81Zx7Lm29", "OPENAI_API_KEY": "sk-dummy-9Rt53Vb6Nw04Hs"}
SAID = {
    "/anthropic": '"Hello there"',
    "/anthropic-stream": '["Hello"," there"]',
    "/openai": '"Hello there"',
    "/openai-stream": "Hello there",
}


def reply(sent, whole, events):
    if not json.loads(sent).get("stream"):
        return "application/json", json.dumps(whole).encode()
    lines = (f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in events)
    return "text/event-stream", "".join(lines).encode()


def messages(sent):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "usage": {"input_tokens": 3, "output_tokens": 2}}
    deltas = ({"type": "text_delta", "text": text} for text in ("Hello", " there"))
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "message_stop"},
    ]
    return reply(sent, message | {"content": [{"type": "text", "text": "Hello there"}]}, events)


def completions(sent):
    events = [{"choices": [{"delta": {"content": text}}]} for text in ("Hello", " there")]
    return reply(sent, {"choices": [{"message": {"content": "Hello there"}}]}, events)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("models"), APP)
    with (
        services.upstream({"/v1/messages": messages, "/chat/completions": completions}) as url,
        project.serving(ANTHROPIC_BASE_URL=url, OPENAI_BASE_URL=url, **KEYS) as client,
    ):
        assert {path: client.get(path).text for path in SAID} == SAID
    return project


def test_replays_with_no_server_and_no_key(project):
    results = project.replay()
    assert len(results) == len(SAID)
    for result in results:
        assert_verdict(result)
    assert [key for key in KEYS.values() if key[-12:].encode() in project.unpacked()] == []


def test_a_changed_prompt_diverges(project, tmp_path):
    edits = {path: (f'"{word}"', '"other"') for path, word in zip(SAID, ["one", "two", "three", "four"], strict=True)}
    assert_edits_diverge(project, tmp_path, edits)
