#![no_main]

joblens_fuzz::program!(joblens_fuzz::pipeline::TARGETS);
