package io.shelfcast;

import static com.drew.imaging.jpeg.JpegSegmentType.APP0;
import static com.drew.imaging.jpeg.JpegSegmentType.APP2;
import static com.drew.imaging.jpeg.JpegSegmentType.APPE;
import static com.drew.imaging.jpeg.JpegSegmentType.SOF0;
import static com.drew.imaging.jpeg.JpegSegmentType.SOF1;
import static com.drew.imaging.jpeg.JpegSegmentType.SOF2;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.drew.imaging.jpeg.JpegProcessingException;
import com.drew.imaging.jpeg.JpegSegmentData;
import com.drew.imaging.jpeg.JpegSegmentReader;
import com.drew.lang.SequentialByteArrayReader;
import java.awt.color.CMMException;
import java.awt.color.ColorSpace;
import java.awt.color.ICC_Profile;
import java.awt.image.ColorConvertOp;
import java.awt.image.DataBufferByte;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageReader;

/**
 * A JPEG's colours as training saw them. ImageIO would apply the profile of an RGB photo, which Python leaves alone,
 * and miscolours CMYK, so the colours are made here from the stored samples.
 */
final class Jpeg {
    private static final int ADOBE_TRANSFORM_AT = 11;
    private static final int PROFILE_STARTS_AT = 14;

    private Jpeg() {}

    static Picture pixels(ImageReader reader, byte[] content) throws IOException {
        Raster stored = wholeRaster(reader);
        int width = stored.getWidth();
        int height = stored.getHeight();
        byte[] samples = (byte[]) stored.getDataElements(0, 0, width, height, null);
        JpegSegmentData segments = segments(content);
        int bands = stored.getNumBands();
        if (bands == 1) {
            return new Picture(width, height, fromGrey(samples));
        }
        boolean lumaAndChroma = isLumaAndChroma(segments, bands);
        if (lumaAndChroma) {
            fromLumaAndChroma(samples, bands);
        }
        if (bands == 3) {
            return new Picture(width, height, samples);
        }
        // Inks are stored inverted, and the step from luma and chroma has already undone that for all but black.
        for (int i = 0; i < samples.length; i++) {
            samples[i] = (byte) (lumaAndChroma && i % 4 != 3 ? samples[i] : ~samples[i]);
        }
        return new Picture(width, height, fromInks(samples, width, height, profile(segments)));
    }

    /** ImageIO only warns of a file that is cut short, and paints the rest grey. */
    private static Raster wholeRaster(ImageReader reader) throws IOException {
        List<String> warnings = new ArrayList<>();
        reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
        Raster stored = reader.readRaster(0, null);
        if (warnings.stream().anyMatch(warning -> warning.startsWith("Truncated File"))) {
            throw new IOException("cut short");
        }
        return stored;
    }

    /** As libjpeg decides it: by the JFIF marker, else by Adobe's, else by the names of the bands. */
    private static boolean isLumaAndChroma(JpegSegmentData segments, int bands) {
        byte[] jfif = segments.getSegment(APP0);
        byte[] adobe = segments.getSegment(APPE);
        if (bands == 3 && jfif != null && startsWith(jfif, "JFIF")) {
            return true;
        }
        if (adobe != null && adobe.length > ADOBE_TRANSFORM_AT && startsWith(adobe, "Adobe")) {
            return adobe[ADOBE_TRANSFORM_AT] != 0;
        }
        return bands == 3
                && Stream.of(SOF0, SOF1, SOF2)
                        .map(segments::getSegment)
                        .noneMatch(frame -> frame != null && frame[6] == 'R' && frame[9] == 'G' && frame[12] == 'B');
    }

    private static byte[] fromGrey(byte[] levels) {
        byte[] rgb = new byte[3 * levels.length];
        for (int i = 0; i < rgb.length; i++) {
            rgb[i] = levels[i / 3];
        }
        return rgb;
    }

    private static void fromLumaAndChroma(byte[] samples, int bands) {
        for (int i = 0; i < samples.length; i += bands) {
            int luma = samples[i] & 255;
            int blue = (samples[i + 1] & 255) - 128;
            int red = (samples[i + 2] & 255) - 128;
            samples[i] = level(luma + 1.402f * red);
            samples[i + 1] = level(luma - 0.34414f * blue - 0.71414f * red);
            samples[i + 2] = level(luma + 1.772f * blue);
        }
    }

    private static byte[] fromInks(byte[] inks, int width, int height, byte[] profile) {
        byte[] rgb = new byte[3 * width * height];
        try {
            pressToScreen(profile).filter(raster(inks, width, height, 4), raster(rgb, width, height, 3));
        } catch (IndexOutOfBoundsException | IllegalArgumentException | CMMException noUsableProfile) {
            for (int i = 0; i < rgb.length; i++) {
                int pixel = i / 3 * 4;
                rgb[i] = level((~inks[pixel + i % 3] & 255) * (~inks[pixel + 3] & 255) / 255f);
            }
        }
        return rgb;
    }

    /**
     * Python renders perceptually, and the press's darkest ink becomes the screen's black. ColorConvertOp does the first
     * only from a profile that is not a printer's, and the second only to one of version 4.
     */
    private static ColorConvertOp pressToScreen(byte[] press) {
        byte[] screen = ICC_Profile.getInstance(ColorSpace.CS_sRGB).getData();
        screen[ICC_Profile.icHdrVersion] = 4;
        ByteBuffer.wrap(press).putInt(ICC_Profile.icHdrDeviceClass, ICC_Profile.icSigInputClass);
        return new ColorConvertOp(
                new ICC_Profile[] {ICC_Profile.getInstance(press), ICC_Profile.getInstance(screen)}, null);
    }

    private static WritableRaster raster(byte[] samples, int width, int height, int bands) {
        var buffer = new DataBufferByte(samples, samples.length);
        return Raster.createInterleavedRaster(
                buffer,
                width,
                height,
                width * bands,
                bands,
                IntStream.range(0, bands).toArray(),
                null);
    }

    private static byte level(float value) {
        return (byte) Math.max(0, Math.min(255, (int) (value + 0.5f)));
    }

    private static JpegSegmentData segments(byte[] content) throws IOException {
        try {
            return JpegSegmentReader.readSegments(
                    new SequentialByteArrayReader(content), List.of(APP0, APP2, APPE, SOF0, SOF1, SOF2));
        } catch (JpegProcessingException damaged) {
            throw new IOException(damaged);
        }
    }

    private static byte[] profile(JpegSegmentData segments) {
        var profile = new ByteArrayOutputStream();
        for (byte[] part : segments.getSegments(APP2)) {
            if (part.length > PROFILE_STARTS_AT && startsWith(part, "ICC_PROFILE")) {
                profile.write(part, PROFILE_STARTS_AT, part.length - PROFILE_STARTS_AT);
            }
        }
        return profile.toByteArray();
    }

    private static boolean startsWith(byte[] segment, String name) {
        return segment.length >= name.length() && new String(segment, 0, name.length(), US_ASCII).equals(name);
    }
}
