/** pi's start-up list names an extension after the folder of its entry file, so that file is here. */

export { default } from "./extension/index.ts";
