"""The functions of python_test.cpp for PyTorch and Triton."""

import time

import torch
import triton
import triton.language as tl


def double(x, delay=0):
    time.sleep(delay)
    return x.float() * 2


def double_into(x, y, stream=None):
    assert stream is None or stream == torch.cuda.current_stream() != torch.cuda.default_stream()
    torch.mul(x, 2, out=y)


def upload(host, y):
    assert host.is_pinned()
    y.copy_(host, non_blocking=True).mul_(2)


def waits(x):
    return x.sum().item()


def sets_tf32(x, y, allowed):
    assert allowed or not torch.backends.cuda.matmul.allow_tf32
    if allowed:
        torch.backends.cuda.matmul.allow_tf32 = True
    double_into(x, y)


@triton.autotune([triton.Config({"BLOCK": block}) for block in (128, 256)], key=["n"])
@triton.jit
def double_kernel(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)


@triton.jit
def gather_kernel(x, y, STRIDE: tl.constexpr):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    values = tl.load(x + at * STRIDE)
    tl.store(y + at, values)


def gather(x, y, stride):
    gather_kernel[(y.numel() // 1024,)](x, y, STRIDE=stride)


def library_gather(x, y, stride):
    y.copy_(x[::stride][: y.numel()])


@torch.compile
def compiled(x):
    return x + x


def tuned(x, y):
    double_kernel[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x, y, x.numel())


@triton.jit
def greedy_kernel(x, turns, SIDE: tl.constexpr):
    at = tl.arange(0, 64)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for turn in range(turns):
        total += tl.dot(tl.load(x + at + turn * 4096), tl.trans(tl.load(x + at + turn * 8192)))
    tl.store(x + tl.arange(0, 64), tl.sum(total, 0).to(tl.float16))


def greedy(x):
    greedy_kernel[(1,)](x.half(), 2, SIDE=256, num_stages=8)
