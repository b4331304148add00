#include "methods/text/tokens.h"

/* Any word that ends in n't is one too. Those here are as people type them without the apostrophe.
 */
const char hy_english_negators[] =
    "not no never nor neither cannot without hardly barely scarcely aint arent cant couldnt didnt "
    "doesnt dont hadnt hasnt havent isnt mustnt shouldnt wasnt werent wont wouldnt";

/* They are the stop words, and what a negator passes over. */
const char hy_english_function_words[] =
    "a an the this that these those some any each every all both such "
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his "
    "himself she her hers herself it its itself they them their theirs themselves "
    "i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's she's it's that's "
    "there's they're they've they'd they'll "
    "who whom whose which what when where why how there here "
    "am is are was were be been being do does did doing have has had having will would shall "
    "should can could may might must "
    "and or as if so than then because while "
    "about at by for from in into of on onto to with "
    "very really too quite rather just even ever also much particularly especially exactly";
