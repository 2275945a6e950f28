"""A stand-in for libcuda, written from its reference manual.

Like the real one it only queues work. That is done as late as the rules allow, so a missing wait,
or memory that is reused too soon, gives a wrong number. It refuses what the real one refuses.
"""

import ctypes
import re
import threading
from collections import deque
from types import SimpleNamespace

import numpy as np

from minitensor.machinery.cuda import simulator

INVALID_VALUE, OUT_OF_MEMORY, NOT_INITIALIZED, INVALID_CONTEXT = 1, 2, 3, 201
INVALID_HANDLE, ILLEGAL_STATE, NOT_READY = 400, 401, 600
CAPTURE_UNSUPPORTED, CAPTURE_INVALIDATED, CAPTURE_IMPLICIT, CAPTURE_WRONG_THREAD = (
    900,
    901,
    906,
    908,
)
ATTRIBUTES = {75: 9, 76: 0, 16: 1}  # sm_90, with one multiprocessor
MODULE_BYTES = 4096  # that must be free, to load one

kernels = []  # by handle, less one
launched = []  # those that were launched plainly or captured
waits = []  # the calls that made the host wait for the device
memory = simulator.Simulator()
# `used` has each allocation's size and context, and `pinned` the arrays, by address.
state = SimpleNamespace(is_ready=False, is_hollow=False, used={}, pinned={}, zeros={})
things = {}  # streams, events and graphs, by handle
streams = []  # but for the legacy ones
_legacy = {}  # by context
_thread = threading.local()


class Refused(Exception):
    """Its argument is the status."""


def require(condition, status=INVALID_VALUE):
    if not condition:
        raise Refused(status)


def made(result, thing):
    result[0] = handle = 16 + len(things)  # 1 and 2 name the default streams
    things[handle] = thing


def thing(handle, kind):
    require(isinstance(things.get(handle), kind), INVALID_HANDLE)
    return things[handle]


def contexts():
    """This thread's stack. A context is its device's number, plus one."""
    return vars(_thread).setdefault("contexts", [])


def context():
    require(contexts(), INVALID_CONTEXT)
    return contexts()[-1]


class Stream:
    def __init__(self, is_blocking):
        self.context, self.is_blocking = context(), is_blocking
        self.work, self.done, self.capture = deque(), 0, None

    def mark(self):
        return self, self.done + len(self.work)

    def add(self, run, *after):
        if self.capture is not None:
            require(self.capture.is_valid, CAPTURE_INVALIDATED)
            self.capture.append(run)
            return
        legacy = stream_of(None, self.context)
        others = [x for x in streams if x.is_blocking and x.context == self.context]
        others = others if self is legacy else [legacy] * self.is_blocking
        require(all(x.capture is None for x in others), CAPTURE_IMPLICIT)
        self.work.append(([*after, *[x.mark() for x in others]], run))

    def finish(self, count):
        while self.done < count:
            after, run = self.work.popleft()
            self.done += 1
            for other, its_count in after:
                other.finish(its_count)
            run()


class Capture(list):
    is_valid = True

    def __init__(self):
        self.thread = threading.get_ident()


class Executable(list):
    def __init__(self, graph):
        self[:], self.context = graph, context()


class Event:
    def __init__(self):
        self.context, self.mark = context(), None


def stream_of(handle, its_context=None):
    if handle not in (None, 0, 1):
        return thing(handle, Stream)
    its_context = its_context or context()
    if its_context not in _legacy:
        _legacy[its_context] = Stream(is_blocking=False)
    return _legacy[its_context]


def queue(handle, run):
    """Add work to a stream of the current context."""
    stream = stream_of(handle)
    require(stream.context == context(), INVALID_HANDLE)
    stream.add(run)


def unsafe():
    """A call that is not queued ruins any capture that its thread has begun."""
    for stream in streams:
        if stream.capture is not None and stream.capture.thread == threading.get_ident():
            stream.capture.is_valid = False
            raise Refused(CAPTURE_UNSUPPORTED)


def wait(name, *marks):
    unsafe()
    waits.append(name)
    for stream, count in marks:
        require(stream.capture is None, CAPTURE_UNSUPPORTED)
        stream.finish(count)


def room():
    return max(0, memory.capacity - sum(size for size, _ in state.used.values()))


def owner_of(address, size=1):
    """The context of the allocation that holds some bytes."""
    found = (c for start, (n, c) in state.used.items() if start <= address <= start + n - size)
    owner = state.used[address][1] if address in state.used and size == 1 else next(found, None)
    require(owner)
    return owner


def is_pinned(address, size):
    return any(start <= address <= start + len(x) - size for start, x in state.pinned.items())


def cuInit(flags):
    state.is_ready = True


def cuGetErrorName(status, result):
    pass


def cuDeviceGetCount(result):
    result[0] = 2


def cuDeviceGet(result, index):
    result[0] = index


def cuDeviceGetName(text, size, device):
    ctypes.memmove(text, b"Stand-in\0", 9)


def cuDeviceGetAttribute(result, which, device):
    result[0] = ATTRIBUTES[which]


def cuDevicePrimaryCtxRetain(result, device):
    result[0] = device + 1


def cuCtxPushCurrent_v2(new):
    require(new, INVALID_CONTEXT)
    contexts().append(new)


def cuCtxPopCurrent_v2(result):
    result[0] = context()
    contexts().pop()


def cuStreamCreate(result, flags):
    require(flags in (0, 1))
    streams.append(Stream(is_blocking=not flags))
    made(result, streams[-1])


def cuStreamSynchronize(handle):
    wait("cuStreamSynchronize", stream_of(handle).mark())
    memory.synchronize()  # which looks for stray writes


def cuStreamWaitEvent(handle, event, flags):
    require(flags == 0)
    stream_of(handle).add(lambda: None, *filter(None, [thing(event, Event).mark]))


def cuEventCreate(result, flags):
    made(result, Event())


def cuEventRecord(handle, stream):
    event, stream = thing(handle, Event), stream_of(stream)
    require(event.context == stream.context, INVALID_HANDLE)
    event.mark = stream.mark()


def cuEventQuery(handle):
    unsafe()
    mark = thing(handle, Event).mark
    require(mark is None or mark[0].done >= mark[1], NOT_READY)


def cuEventSynchronize(handle):
    wait("cuEventSynchronize", *filter(None, [thing(handle, Event).mark]))


def cuPointerGetAttribute(result, which, address):
    require(which == 9)
    ctypes.c_int.from_address(result).value = owner_of(address) - 1


def cuMemGetInfo_v2(free, total):
    context()
    free[0], total[0] = room(), memory.capacity


def cuMemAlloc_v2(result, size):
    unsafe()
    require(size)
    require(size <= room(), OUT_OF_MEMORY)
    if state.is_hollow:  # the system hands out these pages only if they are touched
        zeros = np.zeros(size + 256, np.uint8)
        state.zeros[address := zeros.ctypes.data + -zeros.ctypes.data % 256] = zeros
    else:
        address = memory.allocate(size)
    result[0], state.used[address] = address, (size, context())


def cuMemFree_v2(address):
    wait("cuMemFree", *[x.mark() for x in streams if x.context == context()])
    del state.used[address]
    if state.zeros.pop(address, None) is None:
        memory.free(address)


def cuMemHostAlloc(result, size, flags):
    unsafe()
    require(context() and flags == 0)
    page = np.empty(size, np.uint8)
    result[0], state.pinned[page.ctypes.data] = page.ctypes.data, page


def _copy(name, target, source, size, handle, on_device, on_host):
    """With ordinary memory, a copy waits for its stream."""
    require(owner_of(on_device, size) == context())
    if not is_pinned(on_host, size):
        unsafe()
    queue(handle, lambda: ctypes.memmove(target, source, size))
    if not is_pinned(on_host, size):
        wait(name, stream_of(handle).mark())


def cuMemcpyHtoDAsync_v2(target, source, size, stream):
    _copy("cuMemcpyHtoDAsync", target, source, size, stream, target, source)


def cuMemcpyDtoHAsync_v2(target, source, size, stream):
    _copy("cuMemcpyDtoHAsync", target, source, size, stream, source, target)


def cuModuleLoadData(result, ptx):
    unsafe()
    require(ptx.decode() == kernels[-1].ptx)
    require(room() >= MODULE_BYTES, OUT_OF_MEMORY)
    result[0], kernels[-1].context = len(kernels), context()


def cuModuleGetFunction(result, module, name):
    require(re.search(rf"\.entry {re.escape(name.decode())}\(", kernels[module - 1].ptx))
    result[0] = module


def cuLaunchKernel(
    function, blocks, y, z, threads, thread_y, thread_z, shared, stream, arguments, extra
):
    kernel = kernels[function - 1]
    require(kernel.context == context(), INVALID_HANDLE)
    require((y, z, thread_y, thread_z, shared, extra) == (1, 1, 1, 1, 0, None))
    require(threads == kernel.program.threads and 0 < blocks < 2**31)
    places = (ctypes.POINTER(ctypes.c_int64) * kernel.program.words).from_address(arguments)
    words = [place[0] for place in places]
    launched.append(kernel)
    queue(stream, lambda: kernel.run(blocks, words))


def cuStreamBeginCapture_v2(handle, mode):
    require(handle not in (None, 1), CAPTURE_UNSUPPORTED)
    require(mode == 1)  # only the rules of the thread-local mode are written here
    require(stream_of(handle).capture is None, ILLEGAL_STATE)
    stream_of(handle).capture = Capture()


def cuStreamEndCapture(handle, result):
    stream = stream_of(handle)
    require(stream.capture is not None, ILLEGAL_STATE)
    require(stream.capture.thread == threading.get_ident(), CAPTURE_WRONG_THREAD)
    graph, stream.capture, result[0] = stream.capture, None, None
    require(graph.is_valid, CAPTURE_INVALIDATED)
    made(result, graph)


def cuGraphInstantiateWithFlags(result, graph, flags):
    unsafe()
    require(flags == 0)
    made(result, Executable(thing(graph, Capture)))


def cuGraphLaunch(handle, stream):
    graph = thing(handle, Executable)
    require(graph.context == context(), INVALID_HANDLE)
    for run in graph:
        queue(stream, run)


def cuGraphDestroy(handle):
    thing(handle, Capture)
    things[handle] = None


def cuGraphExecDestroy(handle):
    unsafe()
    thing(handle, Executable)
    things[handle] = None


FUNCTIONS = {name: x for name, x in globals().items() if re.match("cu[A-Z]", name)}
