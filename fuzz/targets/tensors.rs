#![no_main]

joblens_fuzz::target!(tensors, mutate::text);
