/* libyuv under test: pitches, odd sizes, and pixels of several bytes.
 *
 *   examples/install-libraries libyuv
 *   layoutfuzz fuzz examples/libyuv.c -- -lyuv
 *
 * libyuv sets no rule for a pitch, so it may be negative, 0 in an input, or no multiple of the
 * pixel. A pixel of N bytes is a bytes(N) that `may be field`. */
#include <layoutfuzz.h>
#include <libyuv.h>

/* The pixels of a row are adjacent, and offsets are `int`s. */
#define ROWS " where all is inner_contiguous, all is not huge"
#define ANY_PITCH(image) ", " #image " may be field, " #image " may be misaligned"

#define INT(name) ((int)lf_int(call, #name))
#define SIZE INT(W), INT(H)

/* An address and a pitch. The pitch counts bytes, but in a 16-bit plane it counts samples. */
#define IMAGE(name) lf_data(lf_tensor(call, #name)), (int)lf_byte_strides(call, #name)[0]
#define PLANE16(name) lf_data(lf_tensor(call, #name)), (int)lf_tensor(call, #name)->strides[0]

static lf_status checked(lf_call *call, int result) {
  return result == 0 ? LF_OK : lf_refuse(call, "libyuv returned %d", result);
}

static lf_status copy_plane(lf_call *call) {
  CopyPlane(IMAGE(x), IMAGE(y), SIZE);
  return LF_OK;
}
LF_TARGET(copy_plane, "x: u8[H, W] -> y: u8[H, W]" ROWS);

static lf_status split_uv(lf_call *call) {
  SplitUVPlane(IMAGE(uv), IMAGE(u), IMAGE(v), SIZE);
  return LF_OK;
}
LF_TARGET(split_uv, "uv: bytes(2)[H, W] -> u: u8[H, W], v: u8[H, W]" ROWS ANY_PITCH(uv));

static lf_status ten_bits_to_eight(lf_call *call) {
  Convert16To8Plane(PLANE16(x), IMAGE(y), 16384, SIZE);
  return LF_OK;
}
LF_TARGET(ten_bits_to_eight, "x: u16[H, W] -> y: u8[H, W]" ROWS ", x in 0..1023");

static lf_status i420_to_argb(lf_call *call) {
  return checked(call, I420ToARGB(IMAGE(y), IMAGE(u), IMAGE(v), IMAGE(argb), SIZE));
}
LF_TARGET(i420_to_argb, "y: u8[H, W], u: u8[(H+1)/2, (W+1)/2], v: u8[(H+1)/2, (W+1)/2] "
                        "-> argb: bytes(4)[H, W]" ROWS ANY_PITCH(argb));

static lf_status argb_to_nv12(lf_call *call) {
  return checked(call, ARGBToNV12(IMAGE(argb), IMAGE(y), IMAGE(uv), SIZE));
}
LF_TARGET(argb_to_nv12,
          "argb: bytes(4)[H, W] -> y: u8[H, W], uv: bytes(2)[(H+1)/2, (W+1)/2]" ROWS ANY_PITCH(argb)
              ANY_PITCH(uv));

static lf_status rgb24_to_argb(lf_call *call) {
  return checked(call, RGB24ToARGB(IMAGE(rgb), IMAGE(argb), SIZE));
}
LF_TARGET(rgb24_to_argb,
          "rgb: bytes(3)[H, W] -> argb: bytes(4)[H, W]" ROWS ANY_PITCH(rgb) ANY_PITCH(argb));

static lf_status argb_to_rgb565(lf_call *call) {
  return checked(call, ARGBToRGB565(IMAGE(argb), IMAGE(rgb), SIZE));
}
LF_TARGET(argb_to_rgb565,
          "argb: bytes(4)[H, W] -> rgb: u16[H, W]" ROWS ANY_PITCH(argb) ANY_PITCH(rgb));

/* It checks that the pitch of x is whole pixels. */
static lf_status argb_rotate(lf_call *call) {
  return checked(call, ARGBRotate(IMAGE(x), IMAGE(y), SIZE, (RotationModeEnum)INT(degrees)));
}
LF_TARGET(argb_rotate, "x: bytes(4)[H, W], degrees: {90, 270} -> y: bytes(4)[W, H]" ROWS
                       ", x may be misaligned" ANY_PITCH(y));

static lf_status scale_plane(lf_call *call) {
  ScalePlane(IMAGE(x), SIZE, IMAGE(y), INT(W2), INT(H2), (FilterModeEnum)INT(filter));
  return LF_OK;
}
LF_TARGET(scale_plane, "x: u8[H, W], filter: 0..3 -> y: u8[H2, W2]" ROWS);
