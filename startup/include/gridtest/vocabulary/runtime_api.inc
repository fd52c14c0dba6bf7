// The everyday part of the runtime API that CUDA and HIP share, for host code to parse. Nothing
// defines it, and the constants' values mean nothing. The includer defines GRIDTEST_API, which puts
// the vendor's prefix on a name, and GRIDTEST_DEVICE_PROPERTIES.

enum GRIDTEST_API(Error) {
  GRIDTEST_API(Success),
  GRIDTEST_API(ErrorInvalidValue),
  GRIDTEST_API(ErrorMemoryAllocation),
  GRIDTEST_API(ErrorOutOfMemory),
  GRIDTEST_API(ErrorInvalidConfiguration),
  GRIDTEST_API(ErrorInvalidDevice),
  GRIDTEST_API(ErrorNoDevice),
  GRIDTEST_API(ErrorNotReady),
  GRIDTEST_API(ErrorNotSupported),
  GRIDTEST_API(ErrorLaunchFailure),
  GRIDTEST_API(ErrorUnknown),
};
using GRIDTEST_API(Error_t) = GRIDTEST_API(Error);
using GRIDTEST_API(Event_t) = struct __gridtest_event *;

enum GRIDTEST_API(MemcpyKind) {
  GRIDTEST_API(MemcpyHostToHost),
  GRIDTEST_API(MemcpyHostToDevice),
  GRIDTEST_API(MemcpyDeviceToHost),
  GRIDTEST_API(MemcpyDeviceToDevice),
  GRIDTEST_API(MemcpyDefault),
};
enum GRIDTEST_API(FuncAttribute) {
  GRIDTEST_API(FuncAttributeMaxDynamicSharedMemorySize),
  GRIDTEST_API(FuncAttributePreferredSharedMemoryCarveout),
};
enum GRIDTEST_API(FuncCache) {
  GRIDTEST_API(FuncCachePreferNone),
  GRIDTEST_API(FuncCachePreferShared),
  GRIDTEST_API(FuncCachePreferL1),
};
enum {
  GRIDTEST_API(CpuDeviceId),
  GRIDTEST_API(EventBlockingSync),
  GRIDTEST_API(EventDefault),
  GRIDTEST_API(EventDisableTiming),
  GRIDTEST_API(HostAllocDefault),
  GRIDTEST_API(HostAllocMapped),
  GRIDTEST_API(HostAllocPortable),
  GRIDTEST_API(HostAllocWriteCombined),
  GRIDTEST_API(HostRegisterDefault),
  GRIDTEST_API(MemAttachGlobal),
  GRIDTEST_API(StreamDefault),
  GRIDTEST_API(StreamNonBlocking),
};

struct GRIDTEST_DEVICE_PROPERTIES {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin;
  size_t sharedMemPerMultiprocessor;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int canMapHostMemory, concurrentKernels, cooperativeLaunch, integrated, managedMemory;
};

#define GRIDTEST_CALL(name) GRIDTEST_API(Error_t) GRIDTEST_API(name)
#define GRIDTEST_STREAM GRIDTEST_API(Stream_t)
#define GRIDTEST_EVENT GRIDTEST_API(Event_t)
#define GRIDTEST_KIND GRIDTEST_API(MemcpyKind)

const char *GRIDTEST_API(GetErrorName)(GRIDTEST_API(Error_t));
const char *GRIDTEST_API(GetErrorString)(GRIDTEST_API(Error_t));
GRIDTEST_CALL(GetLastError)();
GRIDTEST_CALL(PeekAtLastError)();

GRIDTEST_CALL(DeviceReset)();
GRIDTEST_CALL(DeviceSynchronize)();
GRIDTEST_CALL(DriverGetVersion)(int *);
GRIDTEST_CALL(GetDevice)(int *);
GRIDTEST_CALL(GetDeviceCount)(int *);
GRIDTEST_CALL(GetDeviceProperties)(GRIDTEST_DEVICE_PROPERTIES *, int);
GRIDTEST_CALL(RuntimeGetVersion)(int *);
GRIDTEST_CALL(SetDevice)(int);

template <class T> GRIDTEST_CALL(HostAlloc)(T **, size_t, unsigned);
template <class T> GRIDTEST_CALL(HostGetDevicePointer)(T **, void *, unsigned);
template <class T> GRIDTEST_CALL(Malloc)(T **, size_t);
template <class T> GRIDTEST_CALL(MallocAsync)(T **, size_t, GRIDTEST_STREAM);
template <class T> GRIDTEST_CALL(MallocHost)(T **, size_t, unsigned = 0);
template <class T> GRIDTEST_CALL(MallocManaged)(T **, size_t, unsigned = 0);
template <class T> GRIDTEST_CALL(MallocPitch)(T **, size_t *, size_t, size_t);
GRIDTEST_CALL(Free)(void *);
GRIDTEST_CALL(FreeAsync)(void *, GRIDTEST_STREAM);
GRIDTEST_CALL(FreeHost)(void *);
GRIDTEST_CALL(HostRegister)(void *, size_t, unsigned);
GRIDTEST_CALL(HostUnregister)(void *);
GRIDTEST_CALL(MemGetInfo)(size_t *, size_t *);
GRIDTEST_CALL(MemPrefetchAsync)(const void *, size_t, int, GRIDTEST_STREAM = nullptr);

GRIDTEST_CALL(Memcpy)(void *, const void *, size_t, GRIDTEST_KIND);
GRIDTEST_CALL(Memcpy2D)(void *, size_t, const void *, size_t, size_t, size_t, GRIDTEST_KIND);
GRIDTEST_CALL(MemcpyAsync)(void *, const void *, size_t, GRIDTEST_KIND, GRIDTEST_STREAM = nullptr);
GRIDTEST_CALL(Memset)(void *, int, size_t);
GRIDTEST_CALL(MemsetAsync)(void *, int, size_t, GRIDTEST_STREAM = nullptr);
template <class T> GRIDTEST_CALL(GetSymbolAddress)(void **, const T &);
template <class T>
GRIDTEST_CALL(MemcpyFromSymbol)(void *, const T &, size_t, size_t = 0, GRIDTEST_KIND = {});
template <class T>
GRIDTEST_CALL(MemcpyToSymbol)(const T &, const void *, size_t, size_t = 0, GRIDTEST_KIND = {});

GRIDTEST_CALL(StreamCreate)(GRIDTEST_STREAM *);
GRIDTEST_CALL(StreamCreateWithFlags)(GRIDTEST_STREAM *, unsigned);
GRIDTEST_CALL(StreamDestroy)(GRIDTEST_STREAM);
GRIDTEST_CALL(StreamQuery)(GRIDTEST_STREAM);
GRIDTEST_CALL(StreamSynchronize)(GRIDTEST_STREAM);
GRIDTEST_CALL(StreamWaitEvent)(GRIDTEST_STREAM, GRIDTEST_EVENT, unsigned = 0);

GRIDTEST_CALL(EventCreate)(GRIDTEST_EVENT *, unsigned = 0);
GRIDTEST_CALL(EventCreateWithFlags)(GRIDTEST_EVENT *, unsigned);
GRIDTEST_CALL(EventDestroy)(GRIDTEST_EVENT);
GRIDTEST_CALL(EventElapsedTime)(float *, GRIDTEST_EVENT, GRIDTEST_EVENT);
GRIDTEST_CALL(EventQuery)(GRIDTEST_EVENT);
GRIDTEST_CALL(EventRecord)(GRIDTEST_EVENT, GRIDTEST_STREAM = nullptr);
GRIDTEST_CALL(EventSynchronize)(GRIDTEST_EVENT);

template <class Kernel> GRIDTEST_CALL(FuncSetAttribute)(Kernel, GRIDTEST_API(FuncAttribute), int);
template <class Kernel> GRIDTEST_CALL(FuncSetCacheConfig)(Kernel, GRIDTEST_API(FuncCache));
template <class Kernel>
GRIDTEST_CALL(LaunchKernel)(Kernel, dim3, dim3, void **, size_t = 0, GRIDTEST_STREAM = nullptr);
template <class Kernel>
GRIDTEST_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)(int *, Kernel, int, size_t);
template <class Kernel>
GRIDTEST_CALL(OccupancyMaxPotentialBlockSize)(int *, int *, Kernel, size_t = 0, int = 0);

#undef GRIDTEST_KIND
#undef GRIDTEST_EVENT
#undef GRIDTEST_STREAM
#undef GRIDTEST_CALL
#undef GRIDTEST_DEVICE_PROPERTIES
#undef GRIDTEST_API
