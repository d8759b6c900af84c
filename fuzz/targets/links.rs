#![no_main]

joblens_fuzz::target!(links, mutate::records);
