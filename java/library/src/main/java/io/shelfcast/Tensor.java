package io.shelfcast;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import module java.base;

/** Native memory that ONNX Runtime reads or writes in place. A call with the last call's shape allocates nothing. */
final class Tensor implements AutoCloseable {
    private static final OrtEnvironment RUNTIME = NativeRuntime.environment();
    private static final int FIRST_BYTES = 256;
    /** Memory past this, which only a huge photo takes, is not kept for the next call. */
    private static final int KEPT_BYTES = 64 << 20;

    private final OnnxJavaType type;
    private ByteBuffer memory;
    private OnnxTensor view;
    private long[] viewShape;

    Tensor(OnnxJavaType type) {
        this.type = type;
        allocate(FIRST_BYTES);
    }

    /** The memory, with room to append this many bytes. */
    ByteBuffer roomFor(int bytes) {
        if (memory.remaining() < bytes) {
            ByteBuffer filled = memory.flip();
            allocate(Math.max(filled.limit() + bytes, 2 * filled.limit()));
            memory.put(filled);
        }
        return memory;
    }

    /** All that has been appended, in one dimension. */
    OnnxTensor flat() throws OrtException {
        return shaped(memory.position() / type.size);
    }

    /** The start of the memory, in this shape. */
    OnnxTensor shaped(long... shape) throws OrtException {
        if (view == null || !Arrays.equals(shape, viewShape)) {
            close();
            long bytes = type.size;
            for (long length : shape) {
                bytes *= length;
            }
            view = OnnxTensor.createTensor(RUNTIME, memory.slice(0, (int) bytes).order(memory.order()), shape, type);
            viewShape = shape;
        }
        return view;
    }

    double doubleAt(int index) {
        return memory.getDouble(index * Double.BYTES);
    }

    void clear() {
        if (memory.capacity() > KEPT_BYTES) {
            allocate(FIRST_BYTES);
        }
        memory.clear();
    }

    @Override
    public void close() {
        if (view != null) {
            view.close();
            view = null;
        }
    }

    private void allocate(int bytes) {
        close();
        memory = ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }
}
