// LLVM's AMDGPU encoder, decoder, assembler and instruction descriptions, as C functions for
// machine_code.py. Each answer is JSON or a line of text, and is valid until the next call.

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

// The back end installs no headers for these.
namespace llvm::AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t opcode, int16_t index);
int getMCOpcode(uint16_t pseudo, unsigned family);
bool getMAIIsDGEMM(unsigned pseudo);
bool getMAIIsGFX940XDL(unsigned pseudo);
bool getWMMAIsXDL(unsigned pseudo);
} // namespace llvm::AMDGPU

extern "C" {
void LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTargetMC();
void LLVMInitializeAMDGPUAsmParser(), LLVMInitializeAMDGPUDisassembler();
// Local to the assembler's object file; machine_code.py exports them under these names.
void apply_aliases(StringRef &mnemonic, const FeatureBitset &predicates, unsigned variant);
FeatureBitset compute_predicates(const FeatureBitset &features); // its unused `this` is compiled out
}

namespace {

struct Recorder : MCStreamer {
  MCInst last;
  Recorder(MCContext &context) : MCStreamer(context) {}
  void emitInstruction(const MCInst &inst, const MCSubtargetInfo &) override { last = inst; }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
};

struct Chip {
  MCTargetOptions options;
  SourceMgr sources;
  MCRegisterInfo *registers;
  MCInstrInfo *instructions;
  MCSubtargetInfo *subtarget;
  MCCodeEmitter *emitter;
  MCDisassembler *decoder;
  MCInstPrinter *printer;
  Recorder *recorder;
  MCAsmParser *reader;
  MCTargetAsmParser *parser;
};

std::string answer;

const char *reply(json::Value value) {
  answer.clear();
  raw_string_ostream(answer) << value;
  return answer.c_str();
}

std::string bytes_of(Chip *chip, const MCInst &inst) {
  SmallString<32> bytes;
  SmallVector<MCFixup> fixups;
  chip->emitter->encodeInstruction(inst, bytes, fixups, *chip->subtarget);
  return toHex(bytes);
}

json::Array names_of(Chip *chip, ArrayRef<MCPhysReg> registers) {
  json::Array names;
  for (MCPhysReg each : registers)
    names.push_back(chip->registers->getName(each));
  return names;
}

} // namespace

extern "C" {

Chip *open_chip(const char *name, const char *features) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
  Triple triple("amdgcn--");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  Chip *chip = new Chip;
  chip->options.MCNoWarn = true;
  chip->sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(""), SMLoc());
  chip->registers = target->createMCRegInfo(triple);
  chip->instructions = target->createMCInstrInfo();
  chip->subtarget = target->createMCSubtargetInfo(triple, name, features);
  MCAsmInfo *info = target->createMCAsmInfo(*chip->registers, triple, chip->options);
  auto *context = new MCContext(triple, info, chip->registers, chip->subtarget, &chip->sources,
                                &chip->options);
  chip->emitter = target->createMCCodeEmitter(*chip->instructions, *context);
  bool decodes = chip->subtarget->checkFeatures("+gfx8-insts"); // it aborts for older chips
  chip->decoder = decodes ? target->createMCDisassembler(*chip->subtarget, *context) : nullptr;
  chip->printer =
      target->createMCInstPrinter(triple, 0, *info, *chip->instructions, *chip->registers);
  chip->recorder = new Recorder(*context);
  target->createNullTargetStreamer(*chip->recorder);
  chip->reader = createMCAsmParser(chip->sources, *context, *chip->recorder, *info);
  chip->parser = target->createMCAsmParser(*chip->subtarget, *chip->reader, *chip->instructions,
                                           chip->options);
  chip->reader->setTargetParser(*chip->parser);
  return chip;
}

// [[name, whether the chip has it]] by the feature's number
const char *features(Chip *chip) {
  json::Array found(std::vector<json::Value>(MAX_SUBTARGET_FEATURES, nullptr));
  for (const SubtargetFeatureKV &feature : chip->subtarget->getAllProcessorFeatures())
    found[feature.Value] = json::Array{feature.Key, chip->subtarget->hasFeature(feature.Value)};
  return reply(std::move(found));
}

void predicates(const FeatureBitset *features, FeatureBitset *found) {
  *found = compute_predicates(*features);
}

const char *alias(const char *mnemonic, const FeatureBitset *predicates, unsigned variant) {
  StringRef name(mnemonic);
  apply_aliases(name, *predicates, variant);
  return (answer = name.str()).c_str();
}

// [[name, [its real opcodes]]] by opcode
const char *opcodes(Chip *chip, unsigned families) {
  json::Array found;
  for (unsigned opcode = 0; opcode < chip->instructions->getNumOpcodes(); ++opcode) {
    json::Array reals;
    for (unsigned family = 0; family < families; ++family)
      if (int real = AMDGPU::getMCOpcode(opcode, family); real >= 0 && real != 0xffff)
        reals.push_back(real);
    found.push_back(json::Array{chip->instructions->getName(opcode), std::move(reals)});
  }
  return reply(std::move(found));
}

const char *describe(Chip *chip, unsigned opcode) {
  const MCInstrDesc &desc = chip->instructions->get(opcode);
  unsigned mode = chip->subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo);
  json::Array operands, traits;
  for (auto [index, operand] : enumerate(desc.operands()))
    operands.push_back(json::Array{unsigned(AMDGPU::getOperandIdxName(opcode, index)),
                                   operand.OperandType,
                                   chip->instructions->getOpRegClassID(operand, mode),
                                   desc.getOperandConstraint(index, MCOI::TIED_TO)});
  std::pair<const char *, bool> all_traits[] = {
      {"may_load", desc.mayLoad()},
      {"may_store", desc.mayStore()},
      {"dgemm", AMDGPU::getMAIIsDGEMM(opcode)},
      {"xdl", AMDGPU::getMAIIsGFX940XDL(opcode) || AMDGPU::getWMMAIsXDL(opcode)}};
  for (auto [name, holds] : all_traits)
    if (holds)
      traits.push_back(name);
  return reply(json::Array{desc.getSize(), desc.TSFlags, desc.getNumDefs(), std::move(operands),
                           std::move(traits), names_of(chip, desc.implicit_defs()),
                           names_of(chip, desc.implicit_uses())});
}

// [name, bits, [[name, number]]]
const char *register_class(Chip *chip, unsigned number) {
  const MCRegisterClass &found = chip->registers->getRegClass(number);
  json::Array members;
  for (MCPhysReg each : found)
    members.push_back(json::Array{chip->registers->getName(each), each});
  return reply(json::Array{chip->registers->getRegClassName(&found), found.getSizeInBits(),
                           std::move(members)});
}

int register_number(Chip *chip, const char *name) {
  for (unsigned number = 1; number < chip->registers->getNumRegs(); ++number)
    if (StringRef(chip->registers->getName(number)) == name)
      return number;
  return -1;
}

// "BYTES TEXT". Bit i of `registers` says that operand i is a register's number.
const char *encode(Chip *chip, unsigned opcode, const int64_t *values, uint64_t registers,
                   bool print) {
  MCInst inst;
  inst.setOpcode(opcode);
  for (unsigned i = 0; i < chip->instructions->get(opcode).getNumOperands(); ++i)
    inst.addOperand(registers >> i & 1 ? MCOperand::createReg(values[i])
                                       : MCOperand::createImm(values[i]));
  answer = bytes_of(chip, inst) + " ";
  raw_string_ostream text(answer);
  if (print)
    chip->printer->printInst(&inst, 0, "", *chip->subtarget, text);
  return answer.c_str();
}

// "OPCODE SIZE TEXT", or "" for bytes that are no instruction
const char *decode(Chip *chip, const uint8_t *bytes, unsigned length) {
  MCInst inst;
  uint64_t size;
  if (!chip->decoder->getInstruction(inst, size, ArrayRef(bytes, length), 0, nulls()))
    return "";
  answer = utostr(inst.getOpcode()) + " " + utostr(size) + " ";
  raw_string_ostream text(answer);
  chip->printer->printInst(&inst, 0, "", *chip->subtarget, text);
  return answer.c_str();
}

// "OPCODE BYTES TEXT", or "" for a line that is refused. The line ends in a line break.
const char *assemble(Chip *chip, const char *line) {
  chip->reader->getLexer().setBuffer(line);
  chip->reader->getLexer().Lex();
  AsmToken name = chip->reader->getTok();
  chip->reader->getLexer().Lex();
  ParseInstructionInfo info;
  SmallVector<std::unique_ptr<MCParsedAsmOperand>, 8> operands;
  unsigned opcode;
  uint64_t error;
  bool failed = chip->parser->parseInstruction(info, name.getString(), name, operands) ||
                chip->parser->matchAndEmitInstruction(name.getLoc(), opcode, operands,
                                                      *chip->recorder, error, false) ||
                chip->reader->hasPendingError();
  chip->reader->clearPendingErrors();
  while (chip->reader->getTok().isNot(AsmToken::Eof))
    chip->reader->getLexer().Lex();
  if (failed)
    return "";
  const MCInst &inst = chip->recorder->last;
  answer = utostr(inst.getOpcode()) + " " + bytes_of(chip, inst) + " ";
  raw_string_ostream text(answer);
  chip->printer->printInst(&inst, 0, "", *chip->subtarget, text);
  return answer.c_str();
}
}
