import { describeSuite } from './suite.js';

describeSuite('copilot');
