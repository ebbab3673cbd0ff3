package io.shelfcast;

/** Pixels row by row, each as red, green and blue. */
record Picture(int width, int height, byte[] rgb) {
    /** Turned and mirrored as an EXIF orientation asks. */
    Picture upright(int orientation) {
        if (orientation < 2 || orientation > 8) {
            return this;
        }
        boolean transposed = orientation >= 5;
        boolean rightToLeft = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
        boolean bottomUp = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
        byte[] turned = new byte[rgb.length];
        for (int y = 0; y < height; y++) {
            int down = bottomUp ? height - 1 - y : y;
            for (int x = 0; x < width; x++) {
                int across = rightToLeft ? width - 1 - x : x;
                int place = transposed ? across * height + down : down * width + across;
                System.arraycopy(rgb, 3 * (y * width + x), turned, 3 * place, 3);
            }
        }
        return transposed ? new Picture(height, width, turned) : new Picture(width, height, turned);
    }
}
