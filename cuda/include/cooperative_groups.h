/* Blocks, tiles of a warp, and the grid, with reductions and scans over a tile. */
#pragma once

namespace cooperative_groups {

struct thread_block {
  static unsigned size() { return lf_cuda::block_threads(); }
  static unsigned num_threads() { return size(); }
  static unsigned thread_rank() { return lf_cuda::thread_number(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
  static LF_CUDA_INLINE void sync(LF_CUDA_CALLER) { __syncthreads(file, line); }
};

struct grid_group {
  using count = unsigned long long;
  static count num_blocks() { return count{gridDim.x} * gridDim.y * gridDim.z; }
  static count block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + count{gridDim.y} * blockIdx.z);
  }
  static count size() { return num_blocks() * thread_block::size(); }
  static count num_threads() { return size(); }
  static count thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static void sync(LF_CUDA_CALLER) {
    lf_cuda_unsupported("a barrier of the whole grid", file, line);
  }
};

template <unsigned SIZE, class Parent = void> struct thread_block_tile {
  static_assert(SIZE <= warpSize, "layoutfuzz does not emulate tiles of more than a warp");
  unsigned parent_size;

  explicit thread_block_tile(unsigned parent_size) : parent_size(parent_size) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<SIZE, Other> &tile) : parent_size(tile.parent_size) {}

  static constexpr unsigned size() { return SIZE; }
  static constexpr unsigned num_threads() { return SIZE; }
  static unsigned thread_rank() { return lf_cuda::thread_number() % SIZE; }
  unsigned meta_group_size() const { return (parent_size + SIZE - 1) / SIZE; }
  unsigned meta_group_rank() const { return lf_cuda::thread_number() % parent_size / SIZE; }
  static unsigned mask() { return lf_cuda::mask_of_part(SIZE); }

  static LF_CUDA_INLINE void sync(const char * = nullptr, int = 0) { __syncwarp(mask()); }
  static LF_CUDA_INLINE int any(int vote) { return __any_sync(mask(), vote); }
  static LF_CUDA_INLINE int all(int vote) { return __all_sync(mask(), vote); }
  static LF_CUDA_INLINE unsigned ballot(int vote) {
    return __ballot_sync(mask(), vote) >> lf_cuda::first_lane(SIZE);
  }
  template <class T> static LF_CUDA_INLINE T shfl(T value, int source) {
    return __shfl_sync(mask(), value, source, SIZE);
  }
  template <class T> static LF_CUDA_INLINE T shfl_up(T value, unsigned apart) {
    return __shfl_up_sync(mask(), value, apart, SIZE);
  }
  template <class T> static LF_CUDA_INLINE T shfl_down(T value, unsigned apart) {
    return __shfl_down_sync(mask(), value, apart, SIZE);
  }
  template <class T> static LF_CUDA_INLINE T shfl_xor(T value, int flipped) {
    return __shfl_xor_sync(mask(), value, flipped, SIZE);
  }
};

/* A block, or a tile whose size is known only when the kernel runs. */
class thread_group {
public:
  thread_group(thread_block) : tile_size(0) {}
  template <unsigned SIZE, class Parent>
  thread_group(const thread_block_tile<SIZE, Parent> &) : tile_size(SIZE) {}
  explicit thread_group(unsigned tile_size) : tile_size(tile_size) {}

  unsigned size() const { return tile_size ? tile_size : thread_block::size(); }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const { return lf_cuda::thread_number() % size(); }
  LF_CUDA_INLINE void sync(LF_CUDA_CALLER) const {
    if (tile_size)
      __syncwarp(lf_cuda::mask_of_part(int(tile_size)));
    else
      __syncthreads(file, line);
  }

private:
  unsigned tile_size; /* 0 for the block */
};

inline thread_group tiled_partition(const thread_group &, unsigned size) {
  return thread_group(size);
}

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

template <unsigned SIZE, class Parent>
thread_block_tile<SIZE, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<SIZE, Parent>(parent.size());
}

template <class Group> LF_CUDA_INLINE void sync(const Group &group, LF_CUDA_CALLER) {
  group.sync(file, line);
}

#define LF_CUDA_COMBINER(name, result)                                                             \
  template <class T> struct name {                                                                 \
    T operator()(T a, T b) const { return result; }                                                \
  };
LF_CUDA_COMBINER(plus, lf_cuda::sum(a, b))
LF_CUDA_COMBINER(less, b < a ? b : a)
LF_CUDA_COMBINER(greater, a < b ? b : a)
LF_CUDA_COMBINER(bit_and, (a & b))
LF_CUDA_COMBINER(bit_or, a | b)
LF_CUDA_COMBINER(bit_xor, a ^ b)

template <class Tile, class T, class Combine = plus<T>>
LF_CUDA_INLINE T inclusive_scan(const Tile &, T value, Combine combine = {}) {
  return lf_cuda::scan_of_lanes(Tile::mask(), value, combine, Tile::size());
}

template <class Tile, class T, class Combine = plus<T>>
LF_CUDA_INLINE T exclusive_scan(const Tile &tile, T value, Combine combine = {}) {
  const T before = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
  return tile.thread_rank() ? before : T{};
}

template <class Tile, class T, class Combine>
LF_CUDA_INLINE T reduce(const Tile &tile, T value, Combine combine) {
  return tile.shfl(inclusive_scan(tile, value, combine), Tile::size() - 1);
}

} // namespace cooperative_groups
