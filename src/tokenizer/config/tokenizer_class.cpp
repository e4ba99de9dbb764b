#include "tokenizer/config/tokenizer_class.hpp"

#include <algorithm>
#include <vector>

#include "tokenizer/formats/formats.hpp"
#include "tokenizer/split/known_patterns.hpp"

namespace tokenmill {
namespace {

using Class = TokenizerClass;
using PieceLayout = TokenizerClass::PieceLayout;

// For these model types AutoTokenizer ignores the class that the folder names.
constexpr std::string_view kGenericModelTypes =
    "arctic aria chatlm ernie4_5 ernie4_5_moe flex_olmo fuyu glm glm4 glm4_moe glm4_moe_lite glm4v "
    "glm4v_moe got_ocr2 gpt_bigcode granite granitemoe granitemoehybrid granitemoeshared "
    "h2ovl_chat "
    "hyperclovax internlm2 internlm3 iquestcoder jamba kimi_k25 kimi_linear kosmos-2 llava "
    "llava_next mimo_v2_flash minicpm3 minicpmv minimax_m2 ministral ministral3 mistral mistral3 "
    "mixtral modernbert modernbert-decoder molmo molmo2 nemotron olmo2 olmo3 olmo_hybrid persimmon "
    "phi3 phi3_v phimoe pix2struct pixtral smolvlm stablelm vipllava voxtral";
constexpr std::string_view kForcedModelTypes = "qwen2 qwen3_5 qwen3_5_moe qwen3_5_moe_text";

constexpr std::string_view kBertTokens =
    "unk_token [UNK] sep_token [SEP] pad_token [PAD] cls_token [CLS] mask_token [MASK]";
constexpr std::string_view kDebertaTokens =
    "bos_token [CLS] eos_token [SEP] unk_token [UNK] sep_token [SEP] pad_token [PAD] "
    "cls_token [CLS] mask_token [MASK]";
constexpr std::string_view kFairseqTokens =
    "bos_token <s> eos_token </s> unk_token <unk> sep_token </s> pad_token <pad> cls_token <s> "
    "mask_token <mask>";
constexpr std::string_view kQwenTokens =
    "eos_token <|endoftext|> unk_token <|endoftext|> pad_token <|endoftext|>";
constexpr std::string_view kFairseqFirstTokens = "<s> <pad> </s> <unk>";

constexpr const char* kMbartLanguages =
    "ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT "
    "lv_LV my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN ";
constexpr const char* kMoreMbart50Languages =
    "af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF "
    "pt_XX sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI ";

constexpr const char* kNfcJson = R"({"type": "NFC"})";
constexpr const char* kByteLevelJson = R"({"type": "ByteLevel", "add_prefix_space": false})";
constexpr const char* kBertNormalizerJson =
    R"({"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true})";
constexpr const char* kBertSplitJson = R"({"type": "BertPreTokenizer"})";
constexpr const char* kWordsJson =
    R"({"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁"})";
constexpr const char* kLlamaMetaspaceJson =
    R"({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false})";

constexpr std::string_view kBpeJson = R"("type": "BPE", "merges": [])";
constexpr std::string_view kFallbackBpeJson = R"("type": "BPE", "byte_fallback": true)";
constexpr std::string_view kUnigramJson = R"("type": "Unigram")";
constexpr std::string_view kWordPieceJson =
    R"("type": "WordPiece", "unk_token": "", "continuing_subword_prefix": "##", )"
    R"("max_input_chars_per_word": 100)";

std::string split_json(std::string_view regex, std::string_view behavior, bool uses_regex) {
  return fmt::format(
      R"({{"type": "Split", "pattern": {{"Regex": {}}}, "behavior": "{}", "invert": {}}}, )"
      R"({{"type": "ByteLevel", "add_prefix_space": false, "use_regex": {}}})",
      json_string(regex), behavior, behavior == "Removed", uses_regex);
}

std::vector<Class> byte_level_classes() {
  std::vector<Class> classes{
      {.names = "GPT2 CodeGen",
       .model_types = "blip-2 codegen dbrx gpt2 gpt_neo gptj instructblip opt phi starcoder2",
       .settings = Class::kPrefixSpace,
       .defaults = "bos_token <|endoftext|> eos_token <|endoftext|> unk_token <|endoftext|>",
       .pre_tokenizers = kByteLevelJson},
      {.names = "Roberta Bart LED Longformer Mvp",
       .model_types =
           "bart clap data2vec-text ibert led longformer mvp roberta roberta-prelayernorm",
       .settings = Class::kPrefixSpace,
       .defaults = kFairseqTokens,
       .bos = "cls_token",
       .eos = "sep_token",
       .pre_tokenizers = kByteLevelJson},
      {.names = "Deberta",
       .model_types = "deberta",
       .settings = Class::kPrefixSpace,
       .defaults = kDebertaTokens,
       .bos = "cls_token",
       .eos = "sep_token",
       .pre_tokenizers = kByteLevelJson},
      {.names = "GPTNeoX",
       .model_types = "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm",
       .settings = Class::kPrefixSpace,
       .defaults = "bos_token <|endoftext|> eos_token <|endoftext|> unk_token <|endoftext|> "
                   "pad_token <|padding|>",
       .normalizers = kNfcJson,
       .pre_tokenizers = kByteLevelJson},
      {.names = "Qwen2",
       .model_types = "internvl qwen2 qwen2_5_omni qwen2_5_vl qwen2_audio qwen2_moe qwen2_vl qwen3 "
                      "qwen3_moe qwen3_next qwen3_omni_moe qwen3_vl qwen3_vl_moe",
       .settings = Class::kPrefixSpace,
       .defaults = kQwenTokens,
       .normalizers = kNfcJson,
       .pre_tokenizers = split_json(patterns::kQwen2, "Isolated", false)},
      {.names = "Qwen3_5",
       .model_types = "qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen3_5_text",
       .settings = Class::kPrefixSpace,
       .defaults = kQwenTokens,
       .normalizers = kNfcJson,
       .pre_tokenizers = split_json(patterns::kQwen35, "Isolated", false)},
      {.names = "Cohere",
       .model_types = "aya_vision cohere cohere2",
       .settings = Class::kPrefixSpace,
       .defaults = "bos_token <BOS_TOKEN> eos_token <|END_OF_TURN_TOKEN|> unk_token <UNK> "
                   "sep_token <SEP> pad_token <PAD> cls_token <CLS> mask_token <MASK_TOKEN>",
       .normalizers = kNfcJson,
       .pre_tokenizers =
           std::string(R"({"type": "Digits", "individual_digits": true}, )") + kByteLevelJson},
      {.names = "CLIP",
       .model_types = "clip clipseg groupvit owlv2 owlvit xclip",
       .defaults = "bos_token <|startoftext|> eos_token <|endoftext|> unk_token <|endoftext|> "
                   "pad_token <|endoftext|>",
       .bos = "bos_token",
       .eos = "eos_token",
       .normalizers = R"({"type": "NFC"}, )"
                      R"({"type": "Replace", "pattern": {"Regex": "\\s+"}, "content": " "}, )"
                      R"({"type": "Lowercase"})",
       .pre_tokenizers = split_json(patterns::kClip, "Removed", true),
       .model = R"("type": "BPE", "merges": [], "unk_token": "", "end_of_word_suffix": "</w>")"},
  };
  for (Class& type : classes) {
    if (type.model.empty()) type.model = kBpeJson;
    type.vocabulary_format = ModelFormat::vocab_json;
  }
  return classes;
}

std::vector<Class> word_piece_classes() {
  const Class bert{
      .names =
          "Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder Electra LayoutLM "
          "Lxmert MobileBert SqueezeBert",
      .model_types =
          "bert blip chinese_clip convbert distilbert dpr electra ernie layoutlm lxmert "
          "megatron-bert mobilebert nezha nomic_bert squeezebert vilt visual_bert",
      .settings = Class::kCasing,
      .defaults = kBertTokens,
      .bos = "cls_token",
      .eos = "sep_token",
      .normalizers = kBertNormalizerJson,
      .pre_tokenizers = kBertSplitJson,
      .model = kWordPieceJson,
      .vocabulary_format = ModelFormat::vocab_txt};
  Class mpnet = bert;
  mpnet.names = "MPNet";
  mpnet.model_types = "mpnet";
  mpnet.defaults =
      "bos_token <s> eos_token </s> unk_token [UNK] sep_token </s> pad_token <pad> cls_token <s> "
      "mask_token <mask>";
  mpnet.mask_strips_left = true;
  return {bert, mpnet};
}

std::vector<Class> sentencepiece_classes() {
  return {
      {.names = "Llama",
       .model_types = "idefics idefics2",
       .settings = Class::kPrefixSpace | Class::kLegacy,
       .defaults = "bos_token <s> eos_token </s> unk_token <unk> legacy false",
       .pre_tokenizers = kLlamaMetaspaceJson,
       .model = kFallbackBpeJson,
       .pieces = PieceLayout{}},
      {.names = "CodeLlama",
       .model_types = "code_llama",
       .settings = Class::kPrefixSpace,
       .defaults = "bos_token <s> eos_token </s> unk_token <unk> legacy false add_bos_token true",
       .pre_tokenizers = kLlamaMetaspaceJson,
       .model = kFallbackBpeJson,
       .pieces = PieceLayout{}},
      {.names = "Gemma",
       .model_types =
           "gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma t5gemma",
       .defaults =
           "bos_token <bos> eos_token <eos> unk_token <unk> pad_token <pad> mask_token <mask>",
       .normalizers = R"({"type": "Replace", "pattern": {"String": " "}, "content": "▁"})",
       .model = kFallbackBpeJson,
       .pieces = PieceLayout{}},
      {.names = "T5 MT5",
       .model_types = "mt5 switch_transformers t5",
       .settings = Class::kExtraIds,
       .defaults = "eos_token </s> unk_token <unk> pad_token <pad>",
       .eos = "eos_token",
       .pre_tokenizers = kWordsJson,
       .model = kUnigramJson,
       .pieces = PieceLayout{}},
      {.names = "XLMRoberta",
       .model_types = "gte jina_embeddings_v3 trocr xlm-roberta xmod",
       .settings = Class::kPrefixSpace,
       .defaults = kFairseqTokens,
       .bos = "bos_token",
       .eos = "eos_token",
       .pre_tokenizers = kWordsJson,
       .model = kUnigramJson,
       .pieces = PieceLayout{kFairseqFirstTokens, 3, "<mask>"}},
      {.names = "Camembert",
       .model_types = "camembert",
       .settings = Class::kPrefixSpace,
       .defaults = kFairseqTokens,
       .bos = "bos_token",
       .eos = "eos_token",
       .mask_strips_left = true,
       .pre_tokenizers = kWordsJson,
       .model = kUnigramJson,
       .pieces = PieceLayout{"<s>NOTUSED <pad> </s>NOTUSED <unk> <unk>NOTUSED", 1, "<mask>"}},
      {.names = "MBart",
       .model_types = "mbart",
       .defaults = kFairseqTokens,
       .mask_strips_left = true,
       .pieces = PieceLayout{kFairseqFirstTokens, 3, std::string(kMbartLanguages) + "<mask>"}},
      {.names = "MBart50",
       .model_types = "mbart50",
       .settings = Class::kSourceLanguage,
       .defaults = "eos_token </s> unk_token <unk> sep_token </s> pad_token <pad> cls_token <s> "
                   "mask_token <mask> src_lang en_XX",
       .mask_strips_left = true,
       .pieces = PieceLayout{kFairseqFirstTokens, 3,
                             std::string(kMbartLanguages) + kMoreMbart50Languages + "<mask>"}},
      {.names = "Nllb",
       .model_types = "nllb nllb-moe",
       .settings = Class::kSourceLanguage,
       .defaults = "bos_token <s> eos_token </s> unk_token <unk> sep_token </s> pad_token <pad> "
                   "cls_token <s> mask_token <mask> src_lang eng_Latn",
       .mask_strips_left = true,
       .pieces = PieceLayout{kFairseqFirstTokens, 3, ""}},
      {.names = "DebertaV2",
       .model_types = "deberta-v2",
       .settings = Class::kCasing,
       .defaults = kDebertaTokens,
       .bos = "cls_token",
       .eos = "sep_token",
       .pieces = PieceLayout{}},
      // These rewrite the text or renumber the pieces in ways of their own.
      {.names =
           "Albert Barthez Bartpho BertJapanese BigBird Cpm FNet GPTSw3 LayoutXLM M2M100 Marian "
           "MLuke Pegasus PLBart RemBert SeamlessM4T Siglip Speech2Text Udop XGLM XLNet",
       .model_types = "albert barthez bartpho bert-japanese big_bird cpm fnet gpt-sw3 layoutxlm "
                      "m2m_100 marian mluke pegasus plbart rembert seamless_m4t seamless_m4t_v2 "
                      "siglip speech_to_text udop xglm xlnet",
       .settings = Class::kPrefixSpace | Class::kCasing},
  };
}

const std::vector<Class>& known_classes() {
  static const std::vector<Class> classes = [] {
    std::vector<Class> all = byte_level_classes();
    std::ranges::move(word_piece_classes(), std::back_inserter(all));
    std::ranges::move(sentencepiece_classes(), std::back_inserter(all));
    return all;
  }();
  return classes;
}

bool list_has(std::string_view list, std::string_view word) {
  return std::ranges::count(fields_of(list), word) > 0;
}

const Class* class_listing(std::string_view Class::*list, std::string_view word) {
  for (const Class& type : known_classes()) {
    if (list_has(type.*list, word)) return &type;
  }
  return nullptr;
}

}  // namespace

std::string_view TokenizerClass::default_of(std::string_view setting) const {
  const std::vector<std::string_view> fields = fields_of(defaults);
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    if (fields[i] == setting) return fields[i + 1];
  }
  return {};
}

JsonTree TokenizerClass::tokenizer_json() const {
  return parse_json_tree(
      fmt::format(R"({{"normalizer": {{"type": "Sequence", "normalizers": [{}]}}, )"
                  R"("pre_tokenizer": {{"type": "Sequence", "pretokenizers": [{}]}}, )"
                  R"("model": {{{}}}, "decoder": {{"type": "{}", "prefix": "##"}}}})",
                  normalizers, pre_tokenizers, model,
                  vocabulary_format == ModelFormat::vocab_txt ? "WordPiece" : "ByteLevel"));
}

const TokenizerClass& generic_tokenizer_class() {
  static const Class generic{.pieces = PieceLayout{}};
  return generic;
}

const TokenizerClass& find_tokenizer_class(std::string_view name, std::string_view model_type,
                                           bool has_own_code) {
  // Most classes that are not listed read these settings under the same names.
  static const Class unlisted{.settings = Class::kPrefixSpace | Class::kCasing,
                              .pieces = PieceLayout{}};
  for (const std::string_view suffix : {"Fast", "Tokenizer"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  if (list_has(kGenericModelTypes, model_type)) return generic_tokenizer_class();
  if (name.empty() || list_has(kForcedModelTypes, model_type)) {
    const Class* by_type = class_listing(&Class::model_types, model_type);
    return by_type != nullptr ? *by_type : generic_tokenizer_class();
  }
  if (const Class* by_name = class_listing(&Class::names, name)) return *by_name;
  const bool is_generic = list_has("PreTrained TokenizersBackend PythonBackend Bloom", name);
  return is_generic || has_own_code ? generic_tokenizer_class() : unlisted;
}

}  // namespace tokenmill
