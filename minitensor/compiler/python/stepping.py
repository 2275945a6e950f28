"""Being told of each frame that a thread enters, and of each instruction of the chosen ones."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, TypeAlias

from minitensor.core.watching import PACKAGE

# Called as a frame that is not minitensor's starts or resumes. It says whether to step through it.
OnEntry: TypeAlias = Callable[[FrameType], bool]
# Called before an instruction runs, with its offset.
OnInstruction: TypeAlias = Callable[[FrameType, int], None]

if sys.version_info >= (3, 12):
    _monitoring, _events = sys.monitoring, sys.monitoring.events
    _ENTRIES = _events.PY_START, _events.PY_RESUME, _events.PY_THROW

    class Stepper:
        """By `sys.monitoring`, beside any debugger. A process runs one at a time."""

        _on_entry: OnEntry
        _on_instruction: OnInstruction
        _thread: int
        _tool: int | None
        _codes: dict[int, CodeType]

        def __init__(self, on_entry: OnEntry, on_instruction: OnInstruction) -> None:
            self._on_entry, self._on_instruction = on_entry, on_instruction
            self._thread, self._tool, self._codes = threading.get_ident(), None, {}

        def start(self) -> None:
            free = [tool for tool in (4, 3, 5, 2, 1, 0) if _monitoring.get_tool(tool) is None]
            if free:
                _monitoring.use_tool_id(tool := free[0], "minitensor")
                self._tool = tool
                for event in _ENTRIES:
                    _monitoring.register_callback(tool, event, self._entered)
                _monitoring.register_callback(tool, _events.INSTRUCTION, self._stepped)
                self.resume()

        def pause(self) -> None:
            if self._tool is not None:
                _monitoring.set_events(self._tool, 0)

        def resume(self) -> None:
            if self._tool is not None:
                _monitoring.set_events(self._tool, sum(_ENTRIES))

        def stop(self) -> None:
            if (tool := self._tool) is not None:
                self.pause()
                for code in self._codes.values():
                    _monitoring.set_local_events(tool, code, 0)
                for event in (*_ENTRIES, _events.INSTRUCTION):
                    _monitoring.register_callback(tool, event, None)
                self._tool = None
                _monitoring.free_tool_id(tool)

        def _entered(self, code: CodeType, *details: object) -> None:
            if code.co_filename.startswith(PACKAGE):
                return
            is_wanted = threading.get_ident() == self._thread and self._on_entry(sys._getframe(1))
            if is_wanted and id(code) not in self._codes and self._tool is not None:
                self._codes[id(code)] = code
                _monitoring.set_local_events(self._tool, code, _events.INSTRUCTION)

        def _stepped(self, code: CodeType, offset: int) -> None:
            if threading.get_ident() == self._thread:
                self._on_instruction(sys._getframe(1), offset)

else:

    class Stepper:
        """By `sys.settrace`, in place of any debugger."""

        _on_entry: OnEntry
        _on_instruction: OnInstruction
        _before: Any
        _is_on: bool

        def __init__(self, on_entry: OnEntry, on_instruction: OnInstruction) -> None:
            self._on_entry, self._on_instruction = on_entry, on_instruction
            self._before, self._is_on = sys.gettrace(), False

        def start(self) -> None:
            self._is_on = True
            self.resume()

        def pause(self) -> None:
            if self._is_on:
                sys.settrace(None)

        def resume(self) -> None:
            if self._is_on:
                sys.settrace(self._entered)

        def stop(self) -> None:
            if self._is_on:
                self._is_on = False
                sys.settrace(self._before)

        def _entered(self, frame: FrameType, event: str, value: object) -> Any:
            if frame.f_code.co_filename.startswith(PACKAGE) or not self._on_entry(frame):
                return None
            frame.f_trace_lines, frame.f_trace_opcodes = False, True
            return self._stepped

        def _stepped(self, frame: FrameType, event: str, value: object) -> Any:
            if event == "opcode":
                self._on_instruction(frame, frame.f_lasti)
            return self._stepped
