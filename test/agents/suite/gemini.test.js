import { describeSuite } from './suite.js';

describeSuite('gemini');
