"""How each GL function is counted and timed. A pattern is matched against the core name."""

VENDOR = "([A-Z]{2,})?"
TYPE = "I?(u?[bsi]|[fdxh])?v?" + VENDOR

# docs/counters.md sums these up.
STATE = [
    "(Enable|Disable)(i|ClientState.*|VertexAttribArray|VertexArray.*)?",
    "Bind(Buffers?(Base|Range|Offset)|Framebuffer|Renderbuffer|Samplers?|Program|ProgramPipeline"
    "|(Image|Multi)?Textures?|TextureUnit|TransformFeedback|VertexArray|VertexBuffers?)",
    "(Client)?ActiveTexture", "UseProgramStages", "Pop(Client)?Attrib",
    "Blend(Color|(Equation|Func)(Separate)?)", "AlphaFunc", "LogicOp", "(Color|Index)Mask",
    "Depth(Func|Mask|Bounds|Range(Array|Indexed)?)", "Stencil(Func|Mask|Op)(Separate)?",
    "Clear(Color|Depth|Stencil|Accum|Index)", "Sample(Coverage|Mask)", "MinSampleShading",
    "(Cull|Front)Face", "Polygon(Mode|Offset|OffsetClamp|Stipple)", "Line(Width|Stipple)",
    "Point(Size|Parameter)", "PatchParameter", "ProvokingVertex", "PrimitiveRestartIndex",
    "(Viewport|Scissor)(Array|Indexed)?", "Clip(Control|Plane)", "ClampColor", "Hint",
    "(NamedFramebuffer|Framebuffer)?(DrawBuffers?|ReadBuffer)", "PixelStore",
    "(Named)?Framebuffer(Texture([123]D|Layer)?|Renderbuffer)",
    "(Tex|Texture|MultiTex|Sampler)Parameter", "(Multi)?Tex(Env|Gen)",
    "ShadeModel", "Light(Model)?", "(Color)?Material", "Fog",
    "(Vertex|Normal|Color|SecondaryColor|(Multi)?TexCoord|FogCoord|Index|EdgeFlag|PointSize)"
    "Pointer", "InterleavedArrays",
    "VertexAttrib[IL]?(Pointer|Format|Binding|Divisor)", "VertexBindingDivisor",
    "VertexArray(Attrib[IL]?Format|AttribBinding|BindingDivisor|ElementBuffer|VertexBuffers?)",
]

# What the entry code counts by itself. The first match wins; all else is CALL_OTHER.
KINDS = {
    "glBindTexture": "CALL_BIND_TEXTURE",
    "glBindBuffer": "CALL_BIND_BUFFER",
    "glUseProgram": "CALL_USE_PROGRAM",
    "glGetError": "CALL_ERROR_GET",
    "glClear((Buffer|NamedFramebuffer)(fi|fv|iv|uiv))?": "CALL_CLEAR",
    f"gl(CompileShader(Include)?|SpecializeShader|(Named)?ProgramString){VENDOR}": "CALL_COMPILE",
    f"glCreateShaderProgramv?{VENDOR}": "CALL_COMPILE",
    "gl(LinkProgram|ProgramBinary)": "CALL_LINK",
    "glDispatchCompute.*": "CALL_DISPATCH",
    "gl(Multi(Mode)?)?Draw(Range)?Element.*": "CALL_INDEXED_DRAW",
    "gl(Multi(Mode)?)?Draw(Arrays|TransformFeedback|Mesh|Commands|Tex|VkImage).*": "CALL_DRAW",
    f"gl(Begin|CallLists?|CallCommandListNV|EvalMesh[12]|Rect{TYPE})": "CALL_DRAW",
    f"gl(VertexP?[234]{TYPE}|.*Vertex[234]fv?SUN|ArrayElement|Eval(Coord|Point).*)": "CALL_VERTEX",
    f"gl({'|'.join(STATE)}){TYPE}": "CALL_STATE",
}

# C that runs before the real function, with the registry's names for the arguments.
BEFORE = {
    "glDrawArrays": "count_arrays(count, 1)",
    "glDrawArraysInstanced.*": "count_arrays(count, instancecount)",
    "glDraw(Range)?Elements(BaseVertex)?": "count_elements(count, 1)",
    "glDrawElementsInstanced.*": "count_elements(count, instancecount)",
    "glDraw(Range)?ElementArray(APPLE|ATI)": "count_elements(count, 1)",
    "glMultiDrawArrays": "count_multi_draw(ARRAY_VERTICES, count, drawcount)",
    "glMultiDrawElements(BaseVertex)?": "count_multi_draw(INDEXED_VERTICES, count, drawcount)",
    "glMultiModeDrawArraysIBM": "count_multi_draw(ARRAY_VERTICES, count, primcount)",
    "glMulti(ModeDrawElementsIBM|Draw.*ArrayAPPLE)":
        "count_multi_draw(INDEXED_VERTICES, count, primcount)",
    "gl(Multi)?Draw((Arrays|Elements)Indirect|TransformFeedback|Mesh|Commands).*"
    "|gl(CallLists|CallCommandListNV|EvalMesh[12])": "count_unsized_draw()",
    f"gl(Rect|DrawTex){TYPE}|glDraw(Texture|VkImage)NV": "count_arrays(4, 1)",
    "glBegin": "shim_thread.in_begin = true",
    "glEnd": "shim_thread.in_begin = false",
    f"glVertexAttrib[IPL]?[1-4]N?{TYPE}": "count_attribute(index)",
    "glCallList": "list_call(list)",
    "glNewList": "list_begin(list, mode)",
    "glEndList": "list_end()",
    "glDeleteLists": "list_delete(list, range)",

    "glUseProgram": "note_program_use(program)",
    "glBindProgramPipeline": "note_pipeline_use(pipeline)",
    "glUseProgramStages": "note_pipeline_stages(pipeline, program)",
    "glLinkProgram": "note_program_link(program), sources_keep(program)",
    "glProgramBinary": "note_program_link(program), sources_forget(program)",
    "glDeleteProgram": "sources_forget(program)",
    "gl(Gen|Create)Buffers": "count_add(NEW_BUFFERS, not_negative(n))",
    "glCreateShaderProgramEXT": "count_add(EXTRA_LINKS, 1)",
    "glBindBuffer": "note_buffer_binding(target, buffer)",
    "glDeleteBuffers": "note_buffer_deletion(n, buffers)",
    "gl(Named)?Buffer(Data|SubData|Storage)": "count_upload(data ? size : 0)",
    "glMap(Named)?BufferRange": "count_mapping(length, access)",
    "glFlushMapped(Named)?BufferRange": "count_upload(length)",
    "glCompressed.*Image[123]D": "count_compressed(imageSize, data)",
    "glCompressed.*Image[123]DEXT": "count_compressed(imageSize, bits)",
    "gl(Multi)?Tex(ture)?(Sub)?Image1D(EXT)?": "count_pixels(width, 1, 1, format, type, pixels)",
    "gl(Multi)?Tex(ture)?(Sub)?Image2D(EXT)?|glDrawPixels":
        "count_pixels(width, height, 1, format, type, pixels)",
    "gl(Multi)?Tex(ture)?(Sub)?Image3D(EXT)?":
        "count_pixels(width, height, depth, format, type, pixels)",
    f"gl(Readn?Pixels|Getn?(Compressed)?(Multi)?Tex(ture)?(Sub)?Image){VENDOR}":
        "count_pixel_read()",
    "glGet(Named)?BufferSubData": "count_add(READ_BACKS, 1)",

    "glGetString": "if (name == GL_EXTENSIONS) return terminator_add_to_list(real)",
    "glGetStringi": "if (name == GL_EXTENSIONS) return terminator_add_at_index(real, index)",
    "glGetIntegerv": "if (pname == GL_NUM_EXTENSIONS) return terminator_add_to_count(real, data)",

    "glPushDebugGroup": "region_push_group(length, message)",
    "glPopDebugGroup": "region_pop_group()",

    "glBeginQuery(Indexed)?": "queries_yield(target, 1, &id)",
    "gl(EndQuery(Indexed)?|GetQuery(Indexed)?iv)": "queries_yield(target, 0, NULL)",
    "gl(QueryCounter|IsQuery|GetQuery(Buffer)?Object.*|BeginConditionalRender)":
        "queries_yield(0, 1, &id)",
    "glDeleteQueries": "queries_yield(0, n, ids)",
}

# What these do to the state that overrides set, when a display list runs them.
IN_LIST = {
    "gl(En|Dis)able": "LIST_SWITCHES",
    "gl(En|Dis)ablei": "LIST_SWITCHES_ONE_INDEX",
    "glScissor.*": "LIST_SETS_SCISSOR",
    "glPolygonMode": "LIST_SETS_POLYGON_MODE",
    "gl(UseProgram|(Program)?Uniform).*": "LIST_SETS_PROGRAM",
    "gl(Bind(Multi)?Texture|(Copy|Compressed)?(Multi)?Tex(ture)?(Parameter|(Sub)?Image)).*":
        "LIST_SETS_TEXTURE",
    "gl(Begin|End)ConditionalRender": "LIST_SETS_CONDITION",
    "gl(Blend|Depth|Stencil|Viewport|PolygonOffset|(Cull|Front)Face|ColorMask|LineWidth|PointSize"
    "|AlphaFunc).*": "LIST_SETS_OTHER",
    "glPushAttrib": "LIST_PUSHES",
    "glPopAttrib": "LIST_POPS",
    "glCallLists?": "LIST_CALLS",
}

# Those of BEFORE that a program calls thousands of times in a frame.
FREQUENT = ("glBindBuffer|gl(Named)?BufferSubData|glBegin|glEnd|glCallList|glVertexAttrib[1-4]fv?"
            "|glDraw(Range)?(Arrays|Elements)(Instanced|BaseVertex|BaseInstance)*|glUseProgram")

# Known to be slow, so timed always, as these causes of a hitch. docs/hitches.md sums them up.
SLOW_BY_CLASS = {
    "CLASS_COMPILE": [
        "gl(CompileShader|SpecializeShader|(Named)?ProgramString|CreateShaderProgram).*",
        "gl(Link|Validate)Program", "gl(Get)?ProgramBinary", "glShaderBinary",
        "glGet(Shader|Program)(iv|InfoLog)", "glGet(ObjectParameteriv|InfoLog)ARB"],
    "CLASS_UPLOAD": [
        "gl(Compressed)?(Multi)?Tex(ture)?((Sub)?Image|Storage)[123]D.*", "glDrawPixels",
        "gl(Named)?Buffer(Data|SubData|Storage)", "glUnmap(Named)?Buffer"],
    "CLASS_SYNC": [
        "glFinish.*", "glReadn?Pixels", "glMap(Named)?Buffer(Range)?", "e?glClientWaitSync.*",
        "glGetn?(Compressed)?(Multi)?Tex(ture)?(Sub)?Image.*", "glGet(Named)?BufferSubData",
        "glGetQueryObject.*", "glXWait.*", "eglWait(Client|GL|Native)"],
    "CLASS_OTHER": [
        "glClear", "glFlush", "glGenerate.*Mipmap.*", "glBlit(Named)?Framebuffer.*", "glEndList",
        "glCopy(Pixels|.*Image.*|.*BufferSubData)", "gl(Named)?RenderbufferStorage.*",
        "glCheck(Named)?FramebufferStatus", "glDispatchCompute.*", "glEGLImageTarget.*",
        "glDelete(Textures|Buffers|Framebuffers|Renderbuffers|Program)", "glXBindTexImageEXT",
        "glXQueryDrawable", "eglQuerySurface", "(glX|egl)(Make.*Current|Create|Destroy).*"],
}
SLOW = {pattern: name for name, patterns in SLOW_BY_CLASS.items() for pattern in patterns}

# Too frequent to time every call, so timed only when their arguments say that they are large.
TIMED_IF = {
    "gl(Named)?BufferSubData": "size >= TIMED_BYTES",
    "glDrawArrays|glDraw(Range)?Elements(BaseVertex)?": "count >= TIMED_VERTICES",
    "glDraw(Arrays|Elements)Instanced.*": "(int64_t)count * instancecount >= TIMED_VERTICES",
}

# Slow ones that nearly every frame calls, and that return nothing; see quick_timer_begin().
EVERY_FRAME = "glClear|glFlush"

# With threaded GL, these return only once all that was queued before them has run.
DRAINING = ("glFinish.*|glGen(?!erate).*|glCreate.*|glGetError|glMap(Named)?Buffer(Range)?"
            "|glGet(Shader|Program)(iv|InfoLog|Binary)|glGet(ObjectParameteriv|InfoLog)ARB"
            "|glValidateProgram|glGet(Named)?BufferSubData|glReadn?Pixels"
            "|glGetn?(Compressed)?(Multi)?Tex(ture)?(Sub)?Image.*|glClientWaitSync.*"
            "|glCheck(Named)?FramebufferStatus|(glX|egl)Make.*Current.*")
# So do these, when their pixels are not in a buffer.
DRAINING_WITH_PIXELS = "gl(Compressed)?(Multi)?Tex(ture)?(Sub)?Image[123]D.*|glDrawPixels"
# Slow ones that only wait for other calls' work.
ONLY_WAITING = ("glFinish.*|e?glClientWaitSync.*|glGetQueryObject.*|glXWait.*|eglWait.*"
                "|glDeleteProgram|glGet(Shader|Program)(iv|InfoLog)"
                "|glGet(ObjectParameteriv|InfoLog)ARB")

# Swaps have their own timing, and a lookup needs its caller's return address.
NEVER_TIMED = "(glX|egl)(GetProcAddress|SwapBuffers(MscOML|WithDamage...)?)|glFrameTerminator.*"

# Written by hand, in hooks.c.
HOOKS = [
    "glXGetProcAddress", "eglGetProcAddress",
    "glXSwapBuffers", "glXSwapBuffersMscOML",
    "eglSwapBuffers", "eglSwapBuffersWithDamageKHR", "eglSwapBuffersWithDamageEXT",
    "glFrameTerminatorGREMEDY", "glXDestroyWindow", "eglDestroySurface",
    "glXMakeCurrent", "glXMakeContextCurrent", "glXMakeCurrentReadSGI",
    "eglMakeCurrent", "eglReleaseThread",
    "glXCreateContext", "glXCreateNewContext", "glXCreateContextWithConfigSGIX",
    "glXCreateContextAttribsARB", "eglCreateContext",
    "glXDestroyContext", "eglDestroyContext", "eglTerminate",
    "glCreateShaderProgramv",
]
