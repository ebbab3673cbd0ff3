package io.shelfcast;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.drew.imaging.jpeg.JpegProcessingException;
import com.drew.imaging.jpeg.JpegSegmentReader;
import com.drew.imaging.jpeg.JpegSegmentType;
import com.drew.lang.SequentialByteArrayReader;
import java.awt.color.CMMException;
import java.awt.color.ColorSpace;
import java.awt.color.ICC_Profile;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.awt.image.Raster;
import module java.base;

/** The colours of a CMYK JPEG as training saw them. ImageIO's own conversion gives paler ones. */
final class Inks {
    private static final int PROFILE_STARTS_AT = 14;

    private Inks() {}

    static BufferedImage onScreen(Raster inks, byte[] jpeg) throws IOException {
        var screen = new BufferedImage(inks.getWidth(), inks.getHeight(), BufferedImage.TYPE_3BYTE_BGR);
        try {
            pressToScreen(profile(jpeg)).filter(inks, screen.getRaster());
        } catch (JpegProcessingException | IndexOutOfBoundsException | IllegalArgumentException | CMMException _) {
            int[] pixel = new int[4]; // with no usable profile, each ink takes away its share of the light
            for (int y = 0; y < inks.getHeight(); y++) {
                for (int x = 0; x < inks.getWidth(); x++) {
                    inks.getPixel(x, y, pixel);
                    for (int band = 0; band < 3; band++) {
                        screen.getRaster().setSample(x, y, band, ((255 - pixel[band]) * (255 - pixel[3]) + 127) / 255);
                    }
                }
            }
        }
        return screen;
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

    private static byte[] profile(byte[] jpeg) throws IOException, JpegProcessingException {
        var segments =
                JpegSegmentReader.readSegments(new SequentialByteArrayReader(jpeg), List.of(JpegSegmentType.APP2));
        var profile = new ByteArrayOutputStream();
        for (byte[] part : segments.getSegments(JpegSegmentType.APP2)) {
            if (new String(part, US_ASCII).startsWith("ICC_PROFILE")) {
                profile.write(part, PROFILE_STARTS_AT, part.length - PROFILE_STARTS_AT);
            }
        }
        return profile.toByteArray();
    }
}
