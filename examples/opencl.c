/* OpenCL kernels under test, on the first device that is found. PoCL makes one of the CPU.
 *
 *   examples/install-libraries opencl
 *   layoutfuzz fuzz examples/opencl.c -- -lOpenCL
 *
 * Each tensor goes to the device with its gaps, and comes back with them. So a result that depends
 * on a gap is found, and so is a write to one. An access beyond the buffer may be missed. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <layoutfuzz.h>

/* A kernel takes the extents of its grid, and then each matrix as a buffer and a view: the index
 * of the element (0, 0), and the two strides. */
static const char *source =
    "#define AT(m, i, j) m[m##_view.x + (i) * m##_view.y + (j) * m##_view.z]\n"
    "#define MATRIX(m) global float *m, long3 m##_view\n"
    "kernel void transpose(long2 grid, MATRIX(x), MATRIX(y)) {\n"
    "  long i = get_global_id(0), j = get_global_id(1);\n"
    "  if (i < grid.x && j < grid.y) AT(y, i, j) = AT(x, j, i);\n"
    "}\n"
    "kernel void add(long2 grid, MATRIX(a), MATRIX(b), MATRIX(y)) {\n"
    "  long i = get_global_id(0), j = get_global_id(1);\n"
    "  if (i < grid.x && j < grid.y) AT(y, i, j) = AT(a, i, j) + AT(b, i, j);\n"
    "}\n";

enum { TILE = 4, MAX_MATRICES = 8 };

static cl_context context;
static cl_command_queue queue;
static cl_program program;

/* Not done on load, since layoutfuzz forks after that and the driver's threads would be lost. */
static lf_status open_device(lf_call *call) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int error = clGetPlatformIDs(1, &platform, NULL);
  if (!error) error = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  if (!error) context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  if (!error) queue = clCreateCommandQueue(context, device, 0, &error);
  if (!error) program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  if (error) return lf_broken(call, "there is no OpenCL device (error %d)", error);
  if (clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS) return LF_OK;
  char log[4096] = "";
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  return lf_broken(call, "the kernels do not compile: %s", log);
}

/* Runs a kernel once for each element of the last matrix, which is its output. */
static lf_status launch(lf_call *call, const char *name, const char *const *matrices, int count) {
  lf_status status = program ? LF_OK : open_device(call);
  if (status != LF_OK) return status;
  cl_int error;
  cl_kernel kernel = clCreateKernel(program, name, &error);
  cl_mem buffers[MAX_MATRICES] = {0};
  void *first_byte = NULL;
  size_t bytes = 0;
  for (int i = 0; i < count && !error; i++) {
    const DLTensor *matrix = lf_tensor(call, matrices[i]);
    lf_span(matrix, &first_byte, &bytes);
    cl_long3 view = {
        {(float *)lf_data(matrix) - (float *)first_byte, matrix->strides[0], matrix->strides[1]}};
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, first_byte, &error);
    if (!error) error = clSetKernelArg(kernel, 1 + 2 * i, sizeof(cl_mem), &buffers[i]);
    if (!error) error = clSetKernelArg(kernel, 2 + 2 * i, sizeof view, &view);
  }
  const int64_t *shape = lf_tensor(call, matrices[count - 1])->shape;
  cl_long2 grid = {{shape[0], shape[1]}};
  size_t tile[] = {TILE, TILE};
  size_t items[] = {(shape[0] + TILE - 1) / TILE * TILE, (shape[1] + TILE - 1) / TILE * TILE};
  if (!error) error = clSetKernelArg(kernel, 0, sizeof grid, &grid);
  if (!error) error = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, tile, 0, NULL, NULL);
  if (!error)
    error = clEnqueueReadBuffer(queue, buffers[count - 1], CL_TRUE, 0, bytes, first_byte, 0, NULL,
                                NULL);
  for (int i = 0; i < count && buffers[i]; i++) clReleaseMemObject(buffers[i]);
  clReleaseKernel(kernel);
  return error ? lf_refuse(call, "OpenCL error %d", error) : LF_OK;
}

/* The span of a `huge` tensor is too large to copy. */

static lf_status transpose(lf_call *call) {
  return launch(call, "transpose", (const char *[]){"x", "y"}, 2);
}
LF_TARGET(transpose, "x: f32[N, M] -> y: f32[M, N] where all is not huge");

static lf_status add(lf_call *call) {
  return launch(call, "add", (const char *[]){"a", "b", "y"}, 3);
}
LF_TARGET(add, "a: f32[M, N], b: f32[M, N] -> y: f32[M, N] where all is not huge");
