package io.shelfcast;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.drew.imaging.FileType;
import com.drew.imaging.FileTypeDetector;
import com.drew.imaging.ImageMetadataReader;
import com.drew.imaging.ImageProcessingException;
import com.drew.metadata.Metadata;
import com.drew.metadata.MetadataException;
import com.drew.metadata.exif.ExifIFD0Directory;
import com.drew.metadata.xmp.XmpDirectory;
import com.twelvemonkeys.imageio.plugins.webp.WebPImageReaderSpi;
import com.twelvemonkeys.imageio.stream.ByteArrayImageInputStream;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.IndexColorModel;
import module java.base;
import javax.imageio.ImageIO;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;

/** From a photo cell, which holds a path or an image's bytes, to the pixels that {@code shelfcast/photos/decoding.py} gives. */
final class Photos {
    private static final long MAX_PIXELS = 100_000_000;
    private static final long MAX_BYTES = 500_000_000;
    private static final int WEBP_FLAGS_AT = 20;
    private static final byte WEBP_HAS_PROFILE = 0x20;

    private Photos() {}

    /** A cell's bytes, or its path as text, or null if it is blank. */
    static Object photoIn(Object cell) {
        if (cell instanceof byte[] content) {
            return content.length == 0 ? null : content;
        }
        String path = Values.strip(Values.spelling(cell));
        return path.isEmpty() ? null : path;
    }

    /** The photo as a person sees it on a white page. */
    static Picture decode(Object photo, Path folder) {
        byte[] content = photo instanceof String path ? read(path, folder) : (byte[]) photo;
        try {
            return pixels(content).upright(orientation(content));
        } catch (BadValue refused) {
            throw refused;
        } catch (IOException | RuntimeException damaged) { // decoders throw errors of every kind on damaged files
            throw new BadValue("damaged or cut short");
        }
    }

    private static byte[] read(String path, Path folder) {
        if (path.contains("://")) {
            throw new BadValue("a web address, not a file");
        }
        try {
            Path file = folder.resolve(path.replace('\\', '/'));
            if (!Files.isRegularFile(file)) {
                throw new BadValue("no such file");
            }
            if (Files.size(file) > MAX_BYTES) {
                throw new BadValue(String.format(Locale.ROOT, "over the limit of %,d bytes", MAX_BYTES));
            }
            return Files.readAllBytes(file);
        } catch (IOException | InvalidPathException error) {
            throw new BadValue("not readable");
        }
    }

    private static Picture pixels(byte[] content) throws IOException {
        FileType type = FileTypeDetector.detectFileType(new ByteArrayInputStream(content));
        ImageReader reader = switch (type) {
            case Jpeg, Png -> jdkReader(type.getName());
            case WebP -> new WebPImageReaderSpi().createReaderInstance();
            default -> throw new BadValue("not a readable JPEG, PNG or WebP");
        };
        try (var stream = new ByteArrayImageInputStream(type == FileType.WebP ? withoutProfile(content) : content)) {
            reader.setInput(stream, false, true);
            if ((long) reader.getWidth(0) * reader.getHeight(0) > MAX_PIXELS) {
                throw new BadValue(String.format(Locale.ROOT, "over the limit of %,d pixels", MAX_PIXELS));
            }
            return onWhite(type == FileType.Jpeg ? jpeg(reader, content) : reader.read(0));
        } finally {
            reader.dispose();
        }
    }

    /** The service may have put another first, which treats colour profiles in its own way. */
    private static ImageReader jdkReader(String format) {
        var readers = ImageIO.getImageReadersByFormatName(format);
        ImageReader reader = readers.next();
        while (reader.getClass().getModule() != ImageIO.class.getModule()) {
            reader = readers.next();
        }
        return reader;
    }

    /** Naming the bands keeps ImageIO from applying a profile. Of a file that is cut short, it only warns. */
    private static BufferedImage jpeg(ImageReader reader, byte[] content) throws IOException {
        if (!reader.getImageTypes(0).hasNext()) { // Adobe's marker contradicts JFIF's, by which Python goes
            byte[] unmarked = new String(content, ISO_8859_1)
                    .replace("Adobe\0", "Other\0")
                    .getBytes(ISO_8859_1);
            reader.setInput(new ByteArrayImageInputStream(unmarked), false, true);
        }
        int bands = reader.getImageTypes(0).next().getNumBands();
        ImageReadParam asStored = reader.getDefaultReadParam();
        asStored.setSourceBands(IntStream.range(0, bands).toArray());
        List<String> warnings = new ArrayList<>();
        reader.addIIOReadWarningListener((_, warning) -> warnings.add(warning));
        BufferedImage stored = reader.read(0, asStored);
        if (warnings.stream().anyMatch(warning -> warning.startsWith("Truncated File"))) {
            throw new IOException("cut short");
        }
        return bands == 4 ? Inks.onScreen(stored.getRaster(), content) : stored;
    }

    /** Python leaves an RGB profile alone, and the WebP reader applies any that the header announces. */
    private static byte[] withoutProfile(byte[] webp) {
        byte[] plain = webp.clone();
        if (new String(webp, 12, 4, ISO_8859_1).equals("VP8X")) {
            plain[WEBP_FLAGS_AT] &= ~WEBP_HAS_PROFILE;
        }
        return plain;
    }

    /** Takes the stored levels as they are: {@code getRGB} would brighten grey, and apply colour profiles. */
    private static Picture onWhite(BufferedImage stored) {
        BufferedImage image = stored.getColorModel() instanceof IndexColorModel palette
                ? palette.convertToIntDiscrete(stored.getRaster(), true)
                : stored;
        ColorModel colours = image.getColorModel();
        int width = image.getWidth();
        int bands = image.getRaster().getNumBands();
        int bandStep = colours.getNumColorComponents() == 1 ? 0 : 1;
        int lowBits = colours.getComponentSize(0) - 8;
        int[] line = new int[width * bands];
        byte[] rgb = new byte[3 * width * image.getHeight()];
        for (int y = 0, filled = 0; y < image.getHeight(); y++) {
            image.getRaster().getPixels(0, y, width, 1, line);
            for (int pixel = 0; pixel < line.length; pixel += bands) {
                int alpha = colours.hasAlpha() ? line[pixel + bands - 1] >> lowBits : 255;
                for (int band = 0; band < 3; band++) {
                    int level = line[pixel + band * bandStep] >> lowBits;
                    rgb[filled++] = (byte) ((level * alpha + 255 * (255 - alpha) + 127) / 255);
                }
            }
        }
        return new Picture(width, image.getHeight(), rgb);
    }

    private static int orientation(byte[] content) {
        try {
            Metadata metadata = ImageMetadataReader.readMetadata(new ByteArrayInputStream(content));
            var exif = metadata.getFirstDirectoryOfType(ExifIFD0Directory.class);
            if (exif != null && exif.containsTag(ExifIFD0Directory.TAG_ORIENTATION)) {
                return exif.getInt(ExifIFD0Directory.TAG_ORIENTATION);
            }
            var xmp = metadata.getFirstDirectoryOfType(XmpDirectory.class);
            return xmp == null ? 1 : Integer.parseInt(xmp.getXmpProperties().getOrDefault("tiff:Orientation", "1"));
        } catch (ImageProcessingException | MetadataException | IOException | RuntimeException damaged) {
            return 1; // the pixels are still good
        }
    }
}
