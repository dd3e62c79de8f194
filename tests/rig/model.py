"""A scripted model on loopback. It speaks Anthropic Messages and OpenAI chat completions."""

import contextlib
import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_call_numbers = itertools.count(1)


@dataclass
class Reply:
    text: str = ""
    calls: list[tuple[str, dict]] = field(default_factory=list)  # (tool, arguments), made in parallel
    thinking: str = ""  # sent apart from the text
    status: int = 200  # with any other, `text` is the error's message
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    cut_off: bool = False  # it ran into the token limit
    dropped: bool = False  # the connection closes before the end
    input_tokens: int = 10
    output_tokens: int = 5


def call(tool, /, **arguments):
    return Reply(calls=[(tool, arguments)])


def text_of(content):
    """Both protocols give content as a string or as blocks."""
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type") == "text")
    return content or ""


@dataclass
class Request:
    path: str
    headers: dict[str, str]  # names in lower case
    body: dict

    @property
    def tools(self):
        """What the model was offered, by name."""
        offered = (tool.get("function", tool) for tool in self.body.get("tools", []))
        return {tool["name"]: tool for tool in offered}

    @property
    def system(self):
        return text_of(self.body.get("system")) or "\n".join(self._said_by("system"))

    @property
    def text(self):
        """The last thing that the user said."""
        return next((text for text in reversed(self._said_by("user")) if text), "")

    @property
    def results(self):
        """The text of every tool result in the conversation so far."""
        blocks = [each["content"] for each in self.body["messages"] if isinstance(each["content"], list)]
        results = [block for block in itertools.chain(*blocks) if block.get("type") == "tool_result"]
        return [text_of(block.get("content")) for block in results] + self._said_by("tool")

    @property
    def is_for_title(self):
        """DSH names each conversation with a request of its own."""
        return not self.tools and self.system.startswith("Create a concise title")

    def _said_by(self, role):
        return [text_of(each["content"]) for each in self.body["messages"] if each["role"] == role]


class Model:
    """Gives the scripted replies in turn, and after them `default`.

    A reply is a `Reply`, plain text, or a function from the `Request` to either.
    """

    def __init__(self, default="Done."):
        self.default, self.requests, self.most_at_once = default, [], 0
        self._script, self._at_once = deque(), 0
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()

    def script(self, *replies):
        self._script.extend(replies)
        return self

    def answer(self, request):
        if request.is_for_title:
            return Reply("A conversation")
        with self._lock:
            self.requests.append(request)
            reply = self._script.popleft() if self._script else self.default
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        reply = reply(request) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        self._stopping.wait(reply.delay)
        with self._lock:
            self._at_once -= 1
        return reply

    def stop(self):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.model.answer(Request(self.path, headers, body))
        if reply.status != 200:
            error = {"error": {"type": "api_error", "message": reply.text or "scripted failure"}}
            self._send(reply, "application/json", json.dumps(error))
        elif "/messages" in self.path:
            events = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in _messages(reply))
            self._send(reply, "text/event-stream", "".join(events))
        elif body.get("stream"):
            chunks = [*map(json.dumps, _completion_chunks(reply)), "[DONE]"]
            self._send(reply, "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in chunks))
        else:
            self._send(reply, "application/json", json.dumps(_completion(reply)))

    def _send(self, reply, kind, text):
        content = text.encode()
        with contextlib.suppress(ConnectionError):  # the caller may have given up
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": kind,
                "Content-Length": len(content),
                **reply.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if reply.dropped else content)

    def log_message(self, *_):
        pass


def _messages(reply):
    blocks = []
    if reply.thinking:
        delta = {"type": "thinking_delta", "thinking": reply.thinking}
        blocks.append(({"type": "thinking", "thinking": ""}, delta))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for tool, arguments in reply.calls:
        block = {"type": "tool_use", "id": f"call_{next(_call_numbers)}", "name": tool, "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))

    message = {"id": "message", "role": "assistant", "usage": {"input_tokens": reply.input_tokens}}
    yield {"type": "message_start", "message": message}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    usage = {"output_tokens": reply.output_tokens}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _completion(reply):
    message = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    for index, (tool, arguments) in enumerate(reply.calls):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        made = {"index": index, "id": f"call_{next(_call_numbers)}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(made)
    reason = "length" if reply.cut_off else "tool_calls" if reply.calls else "stop"
    return {
        "id": "completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens},
    }


def _completion_chunks(reply):
    whole = _completion(reply)
    (choice,) = whole["choices"]
    yield {"id": whole["id"], "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield whole | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
