// Streams, events and graphs, which are the driver's.
#include "simulator/cudart/runtime.h"

namespace gridtest::cudart {
namespace {

Result create_stream(Stream *stream) { return cuStreamCreate(stream, 0); }
Result create_event(Event *event) { return cuEventCreate(event, 0); }

} // namespace

GRIDTEST_CUDART(cudaEventCreate, create_event)
GRIDTEST_CUDART(cudaEventCreateWithFlags, cuEventCreate)
GRIDTEST_CUDART(cudaEventDestroy, cuEventDestroy_v2)
GRIDTEST_CUDART(cudaEventElapsedTime, cuEventElapsedTime_v2)
GRIDTEST_CUDART(cudaEventElapsedTime_v2, cuEventElapsedTime_v2)
GRIDTEST_CUDART(cudaEventQuery, cuEventQuery)
GRIDTEST_CUDART_TWINS(cudaEventRecord, ptsz, cuEventRecord)
GRIDTEST_CUDART_TWINS(cudaEventRecordWithFlags, ptsz, cuEventRecordWithFlags)
GRIDTEST_CUDART(cudaEventSynchronize, cuEventSynchronize)
GRIDTEST_CUDART(cudaGraphDestroy, cuGraphDestroy)
GRIDTEST_CUDART(cudaGraphExecDestroy, cuGraphExecDestroy)
GRIDTEST_CUDART(cudaGraphExecUpdate, cuGraphExecUpdate_v2)
GRIDTEST_CUDART(cudaGraphGetNodes, cuGraphGetNodes)
GRIDTEST_CUDART(cudaGraphInstantiate, cuGraphInstantiateWithFlags)
GRIDTEST_CUDART(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags)
GRIDTEST_CUDART_TWINS(cudaGraphLaunch, ptsz, cuGraphLaunch)
GRIDTEST_CUDART_TWINS(cudaGraphUpload, ptsz, cuGraphUpload)
GRIDTEST_CUDART_TWINS(cudaLaunchHostFunc, ptsz, cuLaunchHostFunc)
GRIDTEST_CUDART_TWINS(cudaStreamAddCallback, ptsz, cuStreamAddCallback)
GRIDTEST_CUDART_TWINS(cudaStreamBeginCapture, ptsz, cuStreamBeginCapture_v2)
GRIDTEST_CUDART(cudaStreamCreate, create_stream)
GRIDTEST_CUDART(cudaStreamCreateWithFlags, cuStreamCreate)
GRIDTEST_CUDART(cudaStreamCreateWithPriority, cuStreamCreateWithPriority)
GRIDTEST_CUDART(cudaStreamDestroy, cuStreamDestroy_v2)
GRIDTEST_CUDART_TWINS(cudaStreamEndCapture, ptsz, cuStreamEndCapture)
GRIDTEST_CUDART_TWINS(cudaStreamGetCaptureInfo_v3, ptsz, cuStreamGetCaptureInfo_v3)
GRIDTEST_CUDART_TWINS(cudaStreamGetDevice, ptsz, cuStreamGetDevice)
GRIDTEST_CUDART_TWINS(cudaStreamGetFlags, ptsz, cuStreamGetFlags)
GRIDTEST_CUDART_TWINS(cudaStreamGetId, ptsz, cuStreamGetId)
GRIDTEST_CUDART_TWINS(cudaStreamGetPriority, ptsz, cuStreamGetPriority)
GRIDTEST_CUDART_TWINS(cudaStreamIsCapturing, ptsz, cuStreamIsCapturing)
GRIDTEST_CUDART_TWINS(cudaStreamQuery, ptsz, cuStreamQuery)
GRIDTEST_CUDART_TWINS(cudaStreamSynchronize, ptsz, cuStreamSynchronize)
GRIDTEST_CUDART_TWINS(cudaStreamWaitEvent, ptsz, cuStreamWaitEvent)
GRIDTEST_CUDART(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode,
                Needs::Nothing)

} // namespace gridtest::cudart
