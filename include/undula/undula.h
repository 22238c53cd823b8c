/* Undula from C: transforms, convolutions and the responses of radio links.
 *
 * Start each description from zeros, which are the defaults. Arrays are row-major unless strides
 * are given, and a complex number is two reals. Any number of threads may use one plan. */
#ifndef UNDULA_UNDULA_H_
#define UNDULA_UNDULA_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum undula_status {
  UNDULA_OK,
  UNDULA_INVALID_INPUT,
  UNDULA_DEVICE_ERROR,
  UNDULA_OUT_OF_MEMORY,
  UNDULA_IO_ERROR,
  UNDULA_INTERNAL_ERROR
} undula_status;

/* The cause of this thread's last failure. The text lasts until its next one. */
const char* undula_last_error(void);
const char* undula_version(void);

/* These mean what their namesakes in the C++ headers do. */
enum { UNDULA_FLOAT32, UNDULA_FLOAT64 };
enum {
  UNDULA_COMPLEX,
  UNDULA_REAL_TO_COMPLEX,
  UNDULA_COMPLEX_TO_REAL,
  UNDULA_DCT1,
  UNDULA_DCT2,
  UNDULA_DCT3,
  UNDULA_DCT4,
  UNDULA_DST1,
  UNDULA_DST2,
  UNDULA_DST3,
  UNDULA_DST4,
  UNDULA_HARTLEY,
  UNDULA_REAL_TO_HALFCOMPLEX,
  UNDULA_HALFCOMPLEX_TO_REAL
};
enum { UNDULA_NORM_BACKWARD, UNDULA_NORM_ORTHO, UNDULA_NORM_FORWARD, UNDULA_NORM_NONE };
enum { UNDULA_ESTIMATE, UNDULA_MEASURE, UNDULA_EXHAUSTIVE };
enum { UNDULA_FULL, UNDULA_SAME, UNDULA_VALID, UNDULA_LAGS };

typedef struct undula_options {
  const char* device; /* "auto" if null. */
  int threads;
  int effort;
} undula_options;

typedef struct undula_transform {
  int rank;
  const int64_t* shape; /* Where one side is real, its shape. */
  int axis_count;
  const int* axes; /* All of them, if null. */
  int kind;
  int precision;
  int inverse; /* Set it to go from a half spectrum to its signal. */
  int norm;
  int in_place;
  const int64_t* input_strides; /* In elements. */
  const int64_t* output_strides;
} undula_transform;

typedef struct undula_convolution {
  int rank;
  const int64_t* signal_shape;
  const int64_t* kernel_shape;
  int axis_count;
  const int* axes; /* All of them, if null. */
  int signal_is_complex;
  int kernel_is_complex;
  int precision;
  int mode;
  int correlates;
} undula_convolution;

/* H[..., k] = sum over p of gains[..., p] exp(-2 pi i frequencies[k] delays[..., p]). */
typedef struct undula_response {
  int64_t frequency_count;
  const double* frequencies; /* On the host. */
  int rank;
  const int64_t* gain_shape;
  const int64_t* delay_shape; /* It may have ones, and is the gains' if null. */
  int precision;
  int delay_precision;
} undula_response;

typedef struct undula_plan undula_plan;

/* `options` may be null. On failure, *plan is set to null. */
undula_status undula_plan_transform(const undula_transform* transform,
                                    const undula_options* options, undula_plan** plan);
undula_status undula_plan_convolution(const undula_convolution* convolution,
                                      const undula_options* options, undula_plan** plan);
undula_status undula_plan_response(const undula_response* response, const undula_options* options,
                                   undula_plan** plan);
void undula_destroy(undula_plan* plan);

/* Gives as many sizes as the description's rank. */
undula_status undula_result_shape(const undula_plan* plan, int64_t* shape);

/* On the host's arrays, each from its lowest address, with whichever device. `second` is the kernel
 * or the delays, and null for a transform. Arrays that are too small are refused. */
undula_status undula_execute(const undula_plan* plan, const void* first, size_t first_bytes,
                             const void* second, size_t second_bytes, void* result,
                             size_t result_bytes);

/* Enqueues the work on CUDA pointers or cl_mem handles. `stream` is a cudaStream_t, a
 * cl_command_queue or null. */
undula_status undula_enqueue(const undula_plan* plan, const void* first, const void* second,
                             void* result, void* stream);
undula_status undula_wait(const undula_plan* plan, void* stream);
/* The CUcontext or cl_context that those must belong to. */
void* undula_context(const undula_plan* plan);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
