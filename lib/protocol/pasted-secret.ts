import { z } from 'zod';

/**
 * A key, token or password for another service. Copying one often takes a line break or a space along, which goes.
 * One of several lines is a file, and stays whole: OpenSSH refuses a key without its last line break.
 */
export const pastedSecret = z.string().overwrite((text) => (text.trim().includes('\n') ? text : text.trim()));
