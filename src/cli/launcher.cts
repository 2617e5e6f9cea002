// Starts a bundle with V8's code cache. V8 ignores a cache that another version of it made.
import fs = require('node:fs');
import url = require('node:url');
import vm = require('node:vm');

declare const BUNDLE_NAME: string;

const filename = `${__dirname}/${BUNDLE_NAME}.js`;
const cacheFile = `${__dirname}/${BUNDLE_NAME}.cache`;

const script = new vm.Script(fs.readFileSync(filename, 'utf8'), {
  filename,
  cachedData: fs.statSync(cacheFile, { throwIfNoEntry: false }) && fs.readFileSync(cacheFile),
});
(script.runInThisContext() as (load: NodeJS.Require, moduleUrl: string) => void)(
  require,
  url.pathToFileURL(filename).href,
);
