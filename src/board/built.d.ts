/** The whole page, as `build.js` in this folder makes it. */
export const html: string;
/** A content security policy that admits the page's own script and style, by their hashes, and nothing else. */
export const policy: string;
