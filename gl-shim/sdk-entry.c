/* The entry point that the functions of gpa.h call, and the Vulkan layer. */
#include "gl-shim/frame-ends.h"
#include "gl-shim/tools.h"
#include "sdk/gpa.h"
#include "shim-core/regions.h"

SHIM_EXPORT int gpa_shim_entry(int request, const char *text)
{
	KEEP_ERRNO_IN_SCOPE;

	if (request == GPA_REGION_BEGIN_)
		region_begin(FROM_HEADER, text, SIZE_MAX);
	else if (request == GPA_REGION_END_)
		region_end(FROM_HEADER);
	else if (request == GPA_MARKER_)
		region_mark(text);
	else if (request == GPA_PROFILE_START_ || request == GPA_PROFILE_STOP_)
		tools_set_range(RANGE_PROFILE, request == GPA_PROFILE_START_);
	else if (request == GPA_TRACE_START_ || request == GPA_TRACE_STOP_)
		tools_set_range(RANGE_TRACE, request == GPA_TRACE_START_);
	else if (request == GPA_CAPTURE_FRAME_)
		tools_mark_frame();
	else if (request == GPA_FRAME_END_)
		frame_end_from_header(text);
	else if (request == LAYER_REQUEST)
		frame_ends_use_layer((const void *)text);
	return 1;
}
