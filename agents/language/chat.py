"""A model behind an OpenAI-compatible endpoint, as an `ask` function. No key leaves this module."""

import json
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import openai

from gamenight.agents.language.agent import Reply
from gamenight.agents.language.retrying import retried
from gamenight.envs import GamenightError
from gamenight.envs.support.errors import ServiceError

_KEY, _ADDRESS = "OPENAI_API_KEY", "OPENAI_BASE_URL"
_SHORTEST_SECRET = 8  # a shorter key is a stand-in, such as "none", which is also a word of some moves
_LONGEST_MESSAGE = 400
_UNFINISHED = {
    "length": "it was cut off at the limit on its length, so be briefer",
    "content_filter": "a content filter cut it off",
}
# Finish reasons, OpenAI's and other servers'. One that is not known here counts as cut off.
_FINISHED = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")  # the server's own faults


class _NoReplyError(Exception):
    """A success without a reply in it. Gateways answer so when the model behind them fails."""


def _text_of(content: object) -> str:
    """Some servers give a list of parts."""
    if isinstance(content, list):
        return "".join(_text_of(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


class ChatModel:
    def __init__(self, model: str, request: Mapping[str, Any], retries: int, timeout: float) -> None:
        """`request` has further fields of each request."""
        self._model = model
        self._request = dict(request)
        self._retries = retries
        key, address = (os.environ.get(name, "").strip() for name in (_KEY, _ADDRESS))
        if not key and not address:
            raise GamenightError(f"llm:{model} needs {_KEY}, or {_ADDRESS} for a server of your own")
        if _ADDRESS in os.environ and not address.lower().startswith(("http://", "https://")):
            raise GamenightError(f"{_ADDRESS} must be an address such as http://localhost:8000/v1")
        if not (key.isascii() and key.isprintable()):
            raise GamenightError(f"{_KEY} has a character that no key has; copy it again")
        try:
            self._client = openai.OpenAI(
                api_key=key or "none", base_url=address or None, max_retries=retries, timeout=timeout
            )
        except Exception as error:
            raise GamenightError(
                f"OpenAI's client refuses its OPENAI_ variables ({type(error).__name__})"
            ) from None

    def __call__(self, prompt: str) -> Reply:
        """The client retries time-outs, lost connections, 408, 409, 429 and 5xx, but not an empty success."""
        try:
            return retried(
                partial(self._reply, prompt), self._retries, lambda error: type(error) is _NoReplyError
            )
        except (openai.OpenAIError, _NoReplyError) as error:
            fault = self._without_secrets(self._explained(error))[:_LONGEST_MESSAGE]
        raise ServiceError(fault)  # out here it has no context, whose request would hold the key

    def _reply(self, prompt: str) -> Reply:
        messages: Any = [{"role": "user", "content": prompt}]
        try:
            completion = self._client.chat.completions.create(
                model=self._model, messages=messages, **self._request
            )
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise _NoReplyError("it is not JSON") from None
        # The client does not validate, so any part may be missing.
        choice = next(iter(getattr(completion, "choices", None) or ()), None)
        message = getattr(choice, "message", None)
        reason = str(getattr(choice, "finish_reason", None) or "stop").lower()
        if reason in _BROKEN_OFF or (message is None and reason in _FINISHED):
            raise _NoReplyError(getattr(completion, "error", None) or "it holds no whole message")
        content, refusal = (_text_of(getattr(message, part, None)) for part in ("content", "refusal"))
        fault = None if reason in _FINISHED else _UNFINISHED.get(reason, f"it was cut off ({reason})")
        counts = (getattr(completion.usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
        sent, received = (count if type(count) is int and 0 <= count < 2**32 else 0 for count in counts)
        fault = "it declines to answer" if refusal else fault and self._without_secrets(fault)
        return Reply(self._without_secrets(content or refusal), sent, received, fault)

    def _explained(self, error: Exception) -> str:
        server = self._client.base_url.netloc.decode()
        match error:
            case openai.AuthenticationError() | openai.PermissionDeniedError():
                # Its own words may quote the key in part.
                return f"{server} refused the key ({error.status_code}); check {_KEY}, and what it may use"
            case openai.NotFoundError():
                return f"{server} has no model {self._model}, or {_ADDRESS} lacks its /v1: {error.body}"
            case openai.APIStatusError():
                return f"{server} refused the request ({error.status_code}): {error.body}"
            case openai.APITimeoutError():
                return f"{server} did not answer in time, with {self._retries} retries; raise timeout"
            case openai.APIConnectionError():
                return f"cannot reach {server}, with {self._retries} retries; check {_ADDRESS}"
        return f"{server} gave no usable answer: {error}"

    def _without_secrets(self, text: str) -> str:
        """A server may quote what it was sent."""
        client, address = self._client, self._client.base_url
        headers = [
            line.partition(":")[2] for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        ]
        for secret in (
            client.api_key,
            address.password,
            *address.params.values(),
            *" ".join(headers).split(),
        ):
            text = text.replace(secret, "[secret]") if len(secret) >= _SHORTEST_SECRET else text
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the key from its own environment."""
        return ChatModel, (self._model, self._request, self._retries, self._client.timeout)
