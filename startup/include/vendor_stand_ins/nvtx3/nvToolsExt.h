// Stands in for NVTX's header: its marks and ranges, for host code to parse.
#pragma once

#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE sizeof(nvtxEventAttributes_t)

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };

using nvtxRangeId_t = uint64_t;

struct nvtxEventAttributes_t {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t messageType;
  struct {
    const char *ascii;
  } message;
};

void nvtxMarkA(const char *), nvtxMarkEx(const nvtxEventAttributes_t *);
int nvtxRangePushA(const char *), nvtxRangePushEx(const nvtxEventAttributes_t *), nvtxRangePop();
nvtxRangeId_t nvtxRangeStartA(const char *), nvtxRangeStartEx(const nvtxEventAttributes_t *);
void nvtxRangeEnd(nvtxRangeId_t), nvtxNameOsThreadA(uint32_t, const char *);

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
