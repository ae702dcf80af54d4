"""The functions of python_test.cpp for CuPy and NumPy."""

import cupy


def double_into(x, y, stream):
    assert cupy.cuda.get_current_stream().ptr == stream.ptr != 0
    cupy.multiply(x, 2, out=y)


def double(x):
    return x * 2


def through_protocols(x, y):
    cupy.multiply(cupy.from_dlpack(x), 2, out=cupy.asarray(y))


RAW = cupy.RawKernel(
    """extern "C" __global__ void raw_kernel(const float* x, float* y, int stride) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      y[i] = x[i * stride];
    }""",
    "raw_kernel",
)


def raw_gather(x, y, stride):
    RAW((y.size // 256,), (256,), (x, y, cupy.int32(stride)))


def on_host(host):
    host[:] = host
