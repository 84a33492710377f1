/** The first release's entry file, which a user's settings or `-e` flag may still name. */

export { default } from "../index.ts";
